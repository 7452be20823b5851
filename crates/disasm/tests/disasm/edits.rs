//! After an edit, every reference still reaches the same thing.

use gfxas_disasm::{Disassembly, Options};
use gfxas_isa::{Instruction, Isa};
use gfxas_object::descriptor::KernelDescriptor;
use gfxas_object::{Object, Section};

use crate::{COMPILED, kernel, linked, on, round_trip, source, source_with};

const INSERTED: &str = "s_sleep 5";

/// The source with more instructions before every one that it has.
fn grown(source: &str, count: usize) -> String {
    let line = |line: &str| {
        let is_instruction =
            line.starts_with("  s_") && line != "  s_nop 0" || line.starts_with("  v_");
        format!(
            "{}{line}\n",
            format!("{INSERTED}\n").repeat(if is_instruction { count } else { 0 })
        )
    };
    source.lines().map(line).collect()
}

/// Works out what a linked object's references reach, with none of the disassembler's reasoning.
struct Loader<'a> {
    object: Object<'a>,
    /// Each instruction that is neither inserted nor padding, with its address.
    code: Vec<(u64, Instruction)>,
}

impl<'a> Loader<'a> {
    fn new(file: &'a [u8]) -> Self {
        let object = Object::parse(file).unwrap();
        let (isa, text) = (
            Isa::new(&object.abi.target().unwrap()),
            &object[object.section_named(".text").unwrap()],
        );
        let (mut code, mut offset) = (Vec::new(), 0);
        while offset < text.data.len() {
            let instruction = isa.decode(&text.data[offset..]);
            let is_original = |it: &Instruction| !["s_sleep", "s_nop"].contains(&it.name());
            code.extend(
                instruction.filter(is_original).map(|it| (text.address + offset as u64, it)),
            );
            offset += 4 * instruction.map_or(1, |it| it.words().len());
        }
        Self { object, code }
    }

    /// The number of an instruction, or an offset in a section of data.
    fn thing_at(&self, address: u64) -> String {
        let holds = |it: &&Section| {
            it.is_allocated() && (it.address..it.address + it.size()).contains(&address)
        };
        match self.object.sections.iter().find(holds).expect("the address is in a section") {
            text if text.is_code() => {
                format!("instruction {}", self.code.partition_point(|it| it.0 < address))
            }
            data => format!("{}+{}", data.name, address - data.address),
        }
    }

    fn target_of(&self, index: usize) -> Option<u64> {
        let (address, instruction) = self.code[index];
        let next = address + 4 * instruction.words().len() as u64;
        let mut literals =
            self.code[index..].iter().filter_map(|it| Some((it.1.literal()?, it.1.words().len())));
        let distance = match instruction.name() {
            "s_getpc_b64" | "s_get_pc_i64" | "s_add_pc_i64" => match literals.next()? {
                (whole, 3) => whole,
                (low, _) => low | literals.next()?.0 << 32,
            },
            _ => instruction.branch_offset()? as u64,
        };
        Some(next.wrapping_add(distance))
    }

    fn references(&self) -> Vec<String> {
        let mut addresses: Vec<_> =
            (0..self.code.len()).filter_map(|index| self.target_of(index)).collect();
        for symbol in self.object.symbols.iter().filter(|symbol| symbol.name.ends_with(".kd")) {
            let descriptor =
                KernelDescriptor::read(self.object.bytes_from(symbol).unwrap()).unwrap();
            let entry = symbol.value.wrapping_add_signed(descriptor.entry_offset());
            assert_eq!(entry % 256, 0);
            addresses.push(entry);
        }
        for relocation in &self.object.dynamic_relocations {
            let base = relocation.symbol.map_or(0, |id| self.object[id].value);
            addresses.extend([relocation.offset, base.wrapping_add_signed(relocation.addend)]);
        }
        addresses.into_iter().map(|address| self.thing_at(address)).collect()
    }
}

#[test]
fn compiled_code_can_grow_and_shrink() {
    for (processor, relocatable, original) in COMPILED {
        let expected = Loader::new(original).references();
        for home in ["instruction", ".rodata", ".got", ".data", ".bss"] {
            assert!(expected.iter().any(|thing| thing.starts_with(home)), "{processor} {home}");
        }
        let larger = linked(&grown(&source(original), 9));
        assert!(larger.len() > original.len() + 2000);
        assert_eq!(Loader::new(&larger).references(), expected, "{processor}");

        let smaller = linked(&source(&larger).replace(INSERTED, ""));
        assert_eq!(Loader::new(&smaller).references(), expected, "{processor}");

        let from_relocatable = linked(&grown(&source(relocatable), 3));
        assert_eq!(Loader::new(&from_relocatable).references(), expected, "{processor}");
    }
}

/// What is printed between the start of a kernel with this body and its `s_endpgm`.
fn printed(body: &str) -> String {
    let text = round_trip(&linked(&on("gfx900", &kernel("k", body, ""))));
    text[text.find("\nk:\n").unwrap()..text.find("s_endpgm").unwrap()].to_owned()
}

#[test]
fn hand_written_long_branches_get_labels() {
    let tensile = "s_getpc_b64 s[0:1]\ns_add_i32 s2, 0x108, 4\ns_add_u32 s0, s0, s2\n\
                   s_addc_u32 s1, s1, 0\ns_setpc_b64 s[0:1]\n.fill 62, 4, 0xbf800000\ns_nop 3";
    let text = printed(tensile);
    let label = text.lines().rfind(|line| line.ends_with(':')).unwrap().trim_end_matches(':');
    assert!(
        text.contains(&format!("s_add_i32 s2, ({label}-.Lpc"))
            && text.contains("-4)&0xffffffff, 4"),
        "{text}"
    );

    let backwards =
        ".fill 31, 4, 0xbf800000\ns_getpc_b64 s[0:1]\ns_sub_u32 s0, s0, 0x80\ns_subb_u32 s1, s1, 0";
    assert!(printed(backwards).contains("-k\n  s_subb_u32"));
}

#[test]
fn an_address_that_stays_a_number_is_pointed_out() {
    for (body, line) in [
        ("s_getpc_b64 s[0:1]\ns_load_dword s2, s[0:1], 0x40", "s_getpc_b64 s[0:1] // warning"),
        ("s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, 0x7000000", "0x7000000 // warning"),
        ("s_branch 3000", "s_branch 3000 // warning"),
    ] {
        assert!(printed(body).contains(line), "{body}");
        let file = linked(&on("gfx900", &kernel("k", body, "")));
        let warnings = Disassembly::new(&file, &Options::default()).unwrap().warnings();
        assert!(matches!(&warnings[..], [only] if only.message.starts_with(".text at 0x")));
    }
    assert!(!printed("s_getpc_b64 s[0:1]\ns_mov_b32 s0, s4").contains("warning"));
}

#[test]
fn the_entry_for_preloaded_arguments_stays_in_place() {
    let descriptor = ".amdhsa_accum_offset 4\n.amdhsa_kernarg_size 8\n.amdhsa_user_sgpr_kernarg_preload_length 2";
    let body = "s_load_dwordx2 s[2:3], s[0:1], 0\ns_branch .Lbody\n.p2align 8\n.Lbody:";
    let text = round_trip(&linked(&on("gfx942", &kernel("k", body, descriptor))));
    let edited = linked(&text.replace("  s_branch", "s_sleep 5\n  s_branch"));
    let code = Loader::new(&edited).code;
    assert_eq!((code[2].1.name(), code[2].0 - code[0].0), ("s_endpgm", 256));
}

#[test]
fn one_kernel_comes_with_all_that_it_needs() {
    for (processor, relocatable, original) in COMPILED {
        for file in [relocatable, original] {
            let only = |name: &str| {
                let mut options = Options::default();
                options.kernels.push(name.into());
                let file = linked(&source_with(file, &options));
                assert!(!Loader::new(&file).references().is_empty());
                let kernels = gfxas_disasm::summarize(&file).unwrap().kernels;
                assert!(
                    matches!(&kernels[..], [only] if only.name == name && only.arguments.len() >= 2)
                );
                let object = Object::parse(&file).unwrap();
                ["helper", "exported", "table", "counter"]
                    .map(|name| object.symbols.iter().any(|it| it.name == name))
            };
            assert_eq!((only("calls"), only("jumps")), ([true; 4], [false; 4]), "{processor}");
        }
    }
}

#[test]
fn a_descriptor_keeps_its_entry_where_its_section_ends_at_the_code() {
    let pins = ".gfxas_address .rodata, 0xfc0\n.gfxas_address .text, 0x1000\n";
    let file = linked(&on("gfx900", &(pins.to_owned() + &kernel("k", "", ""))));
    let text = round_trip(&file);
    assert!(text.contains(".amdhsa_kernel k\n") && !text.contains("warning"), "{text}");
    let moved = linked(&text.replace(".text, 0x1000", ".text, 0x3000"));
    assert_eq!(Loader::new(&moved).references(), ["instruction 0"]);
}

#[test]
fn a_pointer_outside_every_section_moves_with_the_nearest_one() {
    let file =
        linked(&on("gfx90a", ".data\n.p2align 3\ntable: .quad 1\n.quad table-8, table+1000"));
    let text = round_trip(&file);
    let moved = linked(&(text + ".text\n.fill 9000, 4, 0\n"));
    let object = Object::parse(&moved).unwrap();
    let table = object[object.section_named(".data").unwrap()].address as i64;
    let distances: Vec<_> = object.dynamic_relocations.iter().map(|it| it.addend - table).collect();
    assert_eq!(distances, [-8, 1000]);
}

#[test]
fn an_edit_cannot_part_a_label_from_its_program_counter() {
    for file in [COMPILED[1].1, COMPILED[1].2] {
        let edited = source(file).replacen("\n.Lpc", "\ns_nop 0\n.Lpc", 1);
        let edited = gfxas_diag::Source::new("k.s", edited);
        let assembly = gfxas_asm::assemble(&edited, &Default::default(), &gfxas_asm::no_files);
        assert!(assembly.object.is_none());
        assert!(assembly.diagnostics[0].message.contains("must directly follow"));
    }
}

#[test]
fn a_prefetch_of_the_code_is_no_fixed_address() {
    let body = "s_get_pc_i64 s[0:1]\ns_prefetch_inst s[0:1], 0x1000, m0, 31";
    assert!(!round_trip(&linked(&on("gfx1250", &kernel("k", body, "")))).contains("warning"));
}
