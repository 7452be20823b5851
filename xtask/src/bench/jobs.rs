//! What is timed, and how each output is checked.

use std::fs;
use std::path::{Path, PathBuf};

use super::generated::{SHAPES, Shape};
use super::inputs::{CROWDS, MACRO_CALLS, PROCESSOR};
use super::race::{Call, Check, Race};
use super::{Args, Bench, TRIPLE};
use crate::Result;

type Prepare<'j> = dyn Fn(&Bench) -> Result<Race> + 'j;

/// A row of the table. Its inputs are made only if it is chosen.
pub struct Job<'j> {
    pub name: String,
    pub prepare: Box<Prepare<'j>>,
}

fn job<'j>(name: &str, prepare: impl Fn(&Bench) -> Result<Race> + 'j) -> Job<'j> {
    Job { name: name.into(), prepare: Box::new(prepare) }
}

pub fn all(args: &Args) -> Vec<Job<'_>> {
    let compiled = |processor| {
        job(&format!("assemble compiler output, {processor}"), move |it| {
            it.assemble(&it.compiled(processor)?, processor)
        })
    };
    let generated = |shape: &'static Shape| {
        job(&format!("assemble {}", shape.name), |it| it.assemble(&it.generated(shape)?, PROCESSOR))
    };
    let mut jobs: Vec<_> = SHAPES.iter().map(generated).collect();
    jobs.extend([
        compiled(PROCESSOR),
        compiled("gfx1201"),
        job("assemble macros", |it| it.assemble(&it.macros(MACRO_CALLS)?, PROCESSOR)),
        job("assemble and link a small kernel", |it| it.link(&it.small_kernels(1)?)),
        job("batch of 1,000 small kernels", |it| it.link(&it.small_kernels(1000)?)),
        job("disassemble", |it| it.disassemble(&it.linked(PROCESSOR)?)),
        job("check compiler output", |it| it.check(&it.compiled(PROCESSOR)?)),
        job("analyze compiler output", |it| it.analyze(&it.compiled(PROCESSOR)?)),
        job("diff of two binaries", |it| it.diff(&it.compiled(PROCESSOR)?)),
        job("linearity: ten times the compiler output", |it| {
            it.growth(&it.compiled(PROCESSOR)?, &it.compiled_copies(10)?)
        }),
        job("linearity: ten times the macros", |it| {
            it.growth(&it.macros(MACRO_CALLS)?, &it.macros(10 * MACRO_CALLS)?)
        }),
    ]);
    for crowd in &CROWDS {
        jobs.push(job(&format!("linearity: ten times the {}", crowd.name), |it| {
            let count = crowd.usual_count;
            it.growth(&it.crowd(crowd, count)?, &it.crowd(crowd, 10 * count)?)
        }));
    }
    for (size, functions) in super::spirv::SIZES {
        jobs.push(job(&format!("SPIR-V build, {size}"), move |it| it.spirv_build(functions)));
        jobs.push(job(&format!("SPIR-V import, {size}"), move |it| it.spirv_import(functions)));
    }
    let named =
        |verb, path: &Path| format!("{verb} {}", path.file_name().unwrap_or_default().display());
    let processor = args.mcpu.as_deref().unwrap_or_default();
    for path in &args.sources {
        jobs.push(job(&named("assemble", path), |it| it.assemble(path, processor)));
    }
    for path in &args.objects {
        jobs.push(job(&named("disassemble", path), |it| it.disassemble(path)));
    }
    jobs
}

impl Bench {
    fn assemble(&self, source: &Path, processor: &str) -> Result<Race> {
        let [their_file, our_file] = self.outputs(source)?;
        let include = source.parent().unwrap_or(Path::new("")).join(".");
        let flags = [&format!("-triple={TRIPLE}"), &format!("-mcpu={processor}"), "-filetype=obj"];
        let mc = |call: Call| call.args(flags).args([Path::new("-I"), &include, source]);
        Ok(Race {
            rival: "llvm-mc",
            theirs: vec![mc(self.llvm("llvm-mc")).writing(&their_file)],
            ours: mc(self.gfxas("mc")).writing(&our_file),
            checks: vec![Check::SameSections([their_file, our_file])],
            input_size: fs::metadata(source)?.len(),
        })
    }

    /// One call of gfxas, beside one call of clang for each source.
    fn link(&self, sources: &[PathBuf]) -> Result<Race> {
        let ours = self.gfxas("asm").args(sources).writing(&self.folder.join("gfxas"));
        let mut race =
            Race { rival: "clang", theirs: Vec::new(), ours, checks: Vec::new(), input_size: 0 };
        for source in sources {
            let [their_file, our_file] = self.outputs(source)?;
            race.theirs.push(self.clang(PROCESSOR).args([source]).writing(&their_file));
            race.checks.push(Check::SameSections([their_file, our_file]));
            race.input_size += fs::metadata(source)?.len();
        }
        Ok(race)
    }

    fn disassemble(&self, object: &Path) -> Result<Race> {
        let [source, again] = ["again.s", "again.co"].map(|name| self.folder.join(name));
        let ours = self.gfxas("disasm").args([object]);
        let is_linked = gfxas_object::Object::parse(&fs::read(object)?)?.linked;
        let assemble = self.gfxas("asm").args((!is_linked).then_some("-c")).args([&source]);
        Ok(Race {
            rival: "llvm-objdump",
            theirs: vec![self.llvm("llvm-objdump").args([Path::new("-d"), object])],
            ours: ours.clone(),
            checks: vec![
                Check::Succeeds(ours.writing(&source)),
                Check::Succeeds(assemble.writing(&again)),
                Check::SameSections([object.into(), again]),
            ],
            input_size: fs::metadata(object)?.len(),
        })
    }

    /// A finding in a compiler's code would be a false alarm, and its status stops the race.
    fn check(&self, source: &Path) -> Result<Race> {
        let [_, output] = self.outputs(source)?;
        Ok(Race {
            rival: "`gfxas asm`",
            theirs: vec![self.gfxas("asm").args([source]).writing(&output)],
            ours: self.gfxas("check").args([source]),
            checks: Vec::new(),
            input_size: fs::metadata(source)?.len(),
        })
    }

    fn analyze(&self, source: &Path) -> Result<Race> {
        let check = self.check(source)?;
        let ours = self.gfxas("analyze").args([source]);
        Ok(Race { rival: "`gfxas check`", theirs: vec![check.ours], ours, ..check })
    }

    /// The code of a source beside the same with one more instruction in each kernel.
    fn diff(&self, source: &Path) -> Result<Race> {
        let [changed, old, new] = ["changed.s", "old.co", "new.co"].map(|it| self.folder.join(it));
        fs::write(
            &changed,
            fs::read_to_string(source)?.replace("s_endpgm", "s_sleep 1\ns_endpgm"),
        )?;
        for (source, object) in [(source, &old), (&changed, &new)] {
            self.gfxas("asm").args([source]).writing(object).run()?;
        }
        Ok(Race {
            rival: "`gfxas disasm` of both",
            theirs: [&old, &new].map(|object| self.gfxas("disasm").args([object])).into(),
            ours: self.gfxas("diff").args([&old, &new]).exiting_with(1),
            checks: Vec::new(),
            input_size: fs::metadata(&old)?.len() + fs::metadata(&new)?.len(),
        })
    }

    /// gfxas on a large source, beside gfxas on a usual one.
    fn growth(&self, usual: &Path, large: &Path) -> Result<Race> {
        let mut race = self.assemble(large, PROCESSOR)?;
        let usual = vec![self.assemble(usual, PROCESSOR)?.ours];
        let llvm = std::mem::replace(&mut race.theirs, usual);
        race.checks.splice(0..0, llvm.into_iter().map(Check::Succeeds));
        Ok(Race { rival: "gfxas on a tenth", ..race })
    }
}
