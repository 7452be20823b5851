//! From assembly to the machine IR that llc reads.
//!
//! llvm-mc gives an instruction's opcode and operands. llc's complaints about a first attempt
//! then tell its name there, which operands it defines, and which registers it implies.

use std::collections::HashMap;
use std::io::{Seek, Write};
use std::process::{Command, Output};

use crate::Result;

/// Parts of opcode names that differ between llvm-mc and llc.
const RENAMED: [(&str, &str); 6] = [
    ("LOAD_B32", "LOAD_DWORD"),
    ("LOAD_B64", "LOAD_DWORDX2"),
    ("_VBUFFER_", "_"),
    ("V_ADDC_CO_", "V_ADDC_"),
    ("V_ADD_CO_CI_", "V_ADDC_"),
    ("V_FMA_F16", "V_FMA_F16_gfx9_e64"),
];
/// The instruction that ends each run, so that llc looks no further back than the run's start.
pub const END: &str = "    S_ENDPGM 0\n";
const MOST_ATTEMPTS: usize = 16;

/// A processor with its settings, such as `gfx906:xnack+`, `gfx1100/64` or `gfx1250/expert`.
pub struct Mode {
    pub name: &'static str,
    llvm: u8,
    flags: [String; 2],
}

impl Mode {
    pub fn new(name: &'static str, llvm: u8) -> Self {
        let features = [("xnack+", "+xnack"), ("xnack-", "-xnack"), ("/64", "+wavefrontsize64")];
        let feature = features.iter().find(|it| name.contains(it.0)).map_or("", |it| it.1);
        let processor = name.split([':', '/']).next().unwrap_or(name);
        // The cases name whole registers, which LLVM 23 takes only when asked to.
        let flags = [format!("-mcpu={processor}"), format!("-mattr=-real-true16,{feature}")];
        Self { name, llvm, flags }
    }

    fn run(&self, tool: &str, arguments: &[&str], input: &str) -> Result<Output> {
        let mut file = tempfile::tempfile()?;
        file.write_all(input.as_bytes())?;
        file.rewind()?;
        let mut command = Command::new(format!("{tool}-{}", self.llvm));
        command.args(&self.flags).args(arguments).env("LLVM_DISABLE_SYMBOLIZATION", "1");
        Ok(command.stdin(file).output()?)
    }

    /// Runs llc's last passes on a kernel that ends at once. `blocks` are numbered from 2.
    pub fn llc(&self, blocks: &str) -> Result<Output> {
        let mut arguments =
            vec!["-mtriple=amdgcn-amd-amdhsa", "-x=mir", "-amdgpu-enable-delay-alu=0"];
        let mut entry = String::new();
        if self.name.ends_with("/expert") {
            arguments
                .extend(["-start-before=si-insert-waitcnts", "-amdgpu-expert-scheduling-mode"]);
            arguments.push("-amdgpu-hard-clause-length-limit=1");
            // That pass skips blocks that nothing leads to.
            let starts = blocks.split_terminator(END).filter_map(|run| run.split(':').next());
            let starts: String = starts.map(|label| format!(", %{}", label.trim())).collect();
            entry =
                format!("    successors: %bb.1{starts}\n    S_SETPC_B64 $sgpr90_sgpr91\n  bb.1:\n");
        } else {
            arguments.push("-start-before=post-RA-hazard-rec");
        }
        let module = "--- |\n  define amdgpu_kernel void @f() { ret void }\n...\n";
        let heading = "---\nname: f\nmachineFunctionInfo: {isEntryFunction: true}\nbody: |\n";
        self.run("llc", &arguments, &format!("{module}{heading}  bb.0:\n{entry}{END}{blocks}...\n"))
    }

    /// The lines that llvm-mc takes, as it reads them.
    pub fn parse<'a>(&self, lines: &[&'a str]) -> Result<HashMap<&'a str, Parsed>> {
        let marked =
            lines.iter().enumerate().map(|(index, line)| format!("line{index}:\n{line}\n"));
        let arguments = ["-triple=amdgcn-amd-amdhsa", "-show-inst"];
        // LLVM 23 prints the target just before the first instruction.
        let source = format!("s_nop 0\n{}", marked.collect::<String>());
        let output = self.run("llvm-mc", &arguments, &source)?.stdout;
        let output = String::from_utf8(output)?;
        let listings = lines.iter().zip(output.split("\nline").skip(1));
        Ok(listings.filter_map(|(&line, listing)| Some((line, Parsed::new(listing)?))).collect())
    }
}

/// An instruction as llvm-mc holds it.
pub struct Parsed {
    /// How LLVM prints it.
    pub text: String,
    opcode: String,
    /// In MIR's spelling; a label is `%` and its name.
    operands: Vec<String>,
}

impl Parsed {
    fn new(listing: &str) -> Option<Self> {
        let (text, rest) = listing.split_once('\n')?.1.split_once("; <MCInst #")?;
        let operand = |part: &str| match part.split('>').next()?.split_once(':')? {
            ("Reg", name) => Some(format!("${}", stem(name).to_lowercase())),
            ("Expr", label) => Some(format!("%{label}")),
            (_, number) => Some(number.into()),
        };
        Some(Self {
            text: text.trim().into(),
            opcode: rest.split_whitespace().nth(1)?.trim_end_matches('>').into(),
            operands: rest.split("<MCOperand ").skip(1).map(operand).collect::<Option<_>>()?,
        })
    }

    pub fn is_branch(&self) -> bool {
        self.operands.iter().any(|operand| operand.starts_with('%'))
    }

    /// What llc may call the opcode, the likeliest first.
    fn names(&self, mode: &Mode) -> Vec<String> {
        let plain = stem(&self.opcode);
        let renamed = RENAMED.iter().fold(plain.clone(), |name, (old, new)| name.replace(old, new));
        let mut names = Vec::new();
        if self.opcode.ends_with("_vcd") {
            names.push(format!("{plain}_vgprcd_e64"));
        }
        let generation = mode.name.trim_start_matches("gfx").as_bytes()[0];
        if plain.starts_with("DS_") && matches!(generation, b'9' | b'1') {
            names.push(format!("{plain}_gfx9"));
        }
        if plain.starts_with("V_CMPX") && generation == b'1' {
            names.push(plain.replace("_e32", "_nosdst_e32").replace("_e64", "_nosdst_e64"));
        }
        if plain.starts_with("V_WMMA") {
            names.push(format!("{}_threeaddr", plain.trim_end_matches("_twoaddr")));
        }
        names.extend([renamed, format!("{plain}_e64"), plain.replace("_e64", "")]);
        names.push(plain.replace("_e32", "_pseudo_e32"));
        if plain.starts_with("IMAGE_") || plain.starts_with("V_DUAL") {
            names.insert(0, self.opcode.clone());
        }
        names
    }
}

/// A name without the parts that tell one encoding from another.
fn stem(name: &str) -> String {
    let is_encoding =
        |part: &&str| part.starts_with("gfx") || ["si", "ci", "vi", "acd", "vcd"].contains(part);
    name.split('_').filter(|part| !is_encoding(part)).collect::<Vec<_>>().join("_")
}

/// An opcode as llc wants it written.
#[derive(Default)]
struct Opcode {
    name: String,
    definitions: usize,
    operands: usize,
    implied: Vec<String>,
}

impl Opcode {
    fn line(&self, parsed: &Parsed) -> String {
        let given = parsed.operands.iter().map(String::as_str).chain(std::iter::repeat("0"));
        let marked = given.take(self.operands).enumerate().map(|(index, operand)| {
            format!("{}{operand}", if index < self.definitions { "def " } else { "" })
        });
        let all: Vec<_> = marked.chain(self.implied.iter().cloned()).collect();
        let memory = match self.name.strip_prefix("IMAGE_") {
            Some(access) if access.starts_with("STORE") => " :: (store (s32))",
            Some(_) => " :: (load (s32))",
            None => "",
        };
        format!("    {} {}{memory}\n", self.name, all.join(", "))
    }

    fn learn(mode: &Mode, parsed: &Parsed) -> Result<Option<Self>> {
        let mut names = parsed.names(mode).into_iter();
        let name = names.next().unwrap_or_default();
        let mut opcode = Self { name, operands: parsed.operands.len(), ..Self::default() };
        let mut complaint = String::new();
        for _ in 0..MOST_ATTEMPTS {
            let mut line = opcode.line(parsed);
            if let Some(label) = parsed.operands.iter().find(|it| it.starts_with('%')) {
                line = line.replace(label, "%bb.3") + "  bb.3:\n";
            }
            let output = mode.llc(&format!("  bb.2:\n{line}{END}"))?;
            if output.status.success() {
                return Ok(Some(opcode));
            }
            complaint = String::from_utf8(output.stderr)?;
            let unmarked = complaint.matches("Explicit definition marked as use").count();
            if let Some((_, rest)) = complaint.split_once("missing implicit register operand '") {
                opcode.implied.extend(rest.split('\'').next().map(String::from));
            } else if complaint.contains("unknown machine instruction name") {
                let Some(name) = names.next() else { break };
                opcode.name = name;
            } else if unmarked > 0 {
                opcode.definitions += unmarked;
            } else if complaint.contains("Too few operands")
                || complaint.contains("Explicit operand marked as implicit")
            {
                opcode.operands += 1;
            } else if complaint.contains("Extra explicit operand") {
                opcode.operands -= 1;
            } else {
                break;
            }
        }
        let cause = complaint.lines().find(|line| line.contains("***") || line.contains("rror"));
        eprintln!("{}: llc refuses {}: {}", mode.name, parsed.opcode, cause.unwrap_or_default());
        Ok(None)
    }
}

/// What has been learnt, by an opcode's possible names and its number of operands.
#[derive(Default)]
pub struct Opcodes(HashMap<(Vec<String>, usize), Option<Opcode>>);

impl Opcodes {
    /// An instruction's line of MIR, unless llc refuses it.
    pub fn line(&mut self, mode: &Mode, parsed: &Parsed) -> Result<Option<String>> {
        let key = (parsed.names(mode), parsed.operands.len());
        if !self.0.contains_key(&key) {
            self.0.insert(key.clone(), Opcode::learn(mode, parsed)?);
        }
        Ok(self.0[&key].as_ref().map(|opcode| opcode.line(parsed)))
    }
}
