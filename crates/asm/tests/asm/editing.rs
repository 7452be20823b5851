//! What `--fix` and editors build on: spans, events, recovery and cancellation.

use std::sync::Arc;

use gfxas_asm::events::NameKind;
use gfxas_asm::{CallKind, Span, assemble, no_files};
use gfxas_diag::Source;
use gfxas_target::Target;

use crate::{options, report, text_with};

#[test]
fn a_span_is_the_statement_in_the_saved_file() {
    let text = "; gr\u{f6}\u{df}e\r\n.macro m n\r\nl\\@\\(): s_nop \\n // x\r\n.endm\r\n\
                /* a\r\n */ b: 1: s_nop /* c */ 1 ; d\r\n.rept 1\r\n  c: m 2\r\n.endr";
    let latin_1: Vec<u8> = text.chars().map(|it| it as u8).collect();
    let utf_16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    for saved in [text.as_bytes(), &latin_1, &utf_16] {
        let (source, mut options) = (Source::decode("k.s", saved), options());
        options.record_origins = true;
        let origins = assemble(&source, &options, &no_files).origins.into_owned();
        let holds = |span: Span, expected: &str| {
            let file = origins.source(span.file);
            let [start, end] = [span.start, span.end].map(|at| file.saved_offset(at as usize));
            assert_eq!(saved[start..end], file.encode(expected), "{expected}");
        };
        let [plain, expanded] = origins.instructions() else { panic!() };
        holds(origins.span(plain), "s_nop /* c */ 1");
        holds(origins.span(expanded), "s_nop \\n");
        let calls = Vec::from_iter(origins.calls(expanded));
        assert_eq!(
            Vec::from_iter(calls.iter().map(|it| it.kind)),
            [CallKind::Macro, CallKind::Repetition]
        );
        holds(calls[0].span, "m 2");
        holds(calls[1].span, ".rept 1");
    }
}

/// The source with each event of one kind in brackets: `«…»` for a definition, and `<…>` for a use.
fn marked(text: &str, kind: NameKind) -> String {
    let (source, mut options) = (Source::new("k.s", text), options());
    options.record_events = true;
    let events = assemble(&source, &options, &no_files).events;
    let mut marked = text.to_owned();
    for event in events.events.iter().rev().filter(|event| events[event.name].kind == kind) {
        assert_eq!(event.is_partial, text[event.span.range()] != events[event.name].text);
        let [open, close] = if event.is_definition { ['«', '»'] } else { ['<', '>'] };
        marked.insert(event.span.range().end, close);
        marked.insert(event.span.range().start, open);
    }
    marked
}

#[test]
fn events_mark_each_name_where_it_is_written() {
    for (kind, expected) in [
        (
            NameKind::Symbol,
            "«N» = 4\r\n/* c */ v_mov_b32 v[<N> + 1], <N>\n.set \"«a b»\", <N>\n.if <N>\n.endif",
        ),
        (
            NameKind::Symbol,
            "«N» = 1\n.macro m a, b=<N>\n.rept 2\n.byte \\a + \\b + <N>\n.endr\n.endm\nm 1 + <N>",
        ),
        (
            NameKind::Symbol,
            ".macro o x\ni \"\\x\"\n.endm\n.macro i y\n\\y = 1\n.endm\no «Q»\n.ifdef <R>\n.endif",
        ),
        (NameKind::Symbol, ".irp n, 1\n«row»\\n = 0\n.endr\n.long <ext>@abs32@lo"),
        (
            NameKind::Symbol,
            "«W» = 1\n.amdgpu_metadata\namdhsa.version: [<W>, 2]\n.end_amdgpu_metadata",
        ),
        (NameKind::Label, ".globl <k>\ns_branch <k>\n«k»: s_endpgm\n.size <k>, . - <k>"),
        (NameKind::Macro, ".macro «m»\n.endm\n<m>\n.purgem <m>"),
        (
            NameKind::Parameter,
            ".macro m «a», «b»\n.byte \\<a>, \\<b>\n.endm\nm <b>=1\n.irp «r», 1\n.byte \\<r>\n.endr",
        ),
        (NameKind::Register, ".vgpr «t», 2\nv_add_f32 <t>[0], -<t>[1], <t>[0]\n.release <t>"),
        (NameKind::Directive, "<.rept> 2\n<.long> 0x00000001\n<.endr>\ns_nop 0"),
        (NameKind::Mnemonic, ".rept 2\n<s_nop> 0\n.endr"),
    ] {
        assert_eq!(marked(&expected.replace(['<', '>', '«', '»'], ""), kind), expected);
    }
}

#[test]
fn events_carry_values() {
    let text = "i = 0\n.rept 2\ni = i + 5\n.endr\ns_nop 0\nend:";
    let (source, mut options) = (Source::new("k.s", text), options());
    options.record_events = true;
    let events = assemble(&source, &options, &no_files).events;
    let at = |offset| events.at(Default::default(), offset).next().unwrap();
    let used = at(text.find("i + 5").unwrap());
    assert_eq!((used.value, used.varies, events[used.name].value), (Some(0), true, Some(10)));
    assert_eq!(events[at(text.len() - 2).name].value, Some(4));
}

#[test]
fn recovery_gives_an_object_and_origins_beside_errors() {
    let text =
        ".include \"absent\"\ns_nop 0\ns_nap 1\ns_branch .Lnowhere\n.if 1\ns_endpgm\n/* open";
    let (source, mut options) = (Source::new("k.s", text), options());
    (options.record_origins, options.recovers) = (true, true);
    let assembly = assemble(&source, &options, &no_files);
    assert_eq!(assembly.diagnostics.len(), 5, "{}", report(&assembly));
    assert_eq!(assembly.origins.instructions().len(), 3);
    assert_eq!(Vec::from_iter(assembly.origins.failures().iter().map(|it| it.offset)), [0, 4]);
    assert_eq!(assembly.object.unwrap().sections[0].data.len(), 12);
}

#[test]
fn a_cancelled_run_stops_at_the_next_expansion() {
    let mut options = options();
    options.cancel = Some(Arc::new(true.into()));
    assert!(text_with(".rept 9\ns_nop 0\n.endr", &options).unwrap_err().contains("cancelled"));
}

#[test]
fn a_default_target_gives_way_to_the_source() {
    let mut options = gfxas_asm::Options::default();
    options.default_target = Some(Target::parse("gfx900").unwrap());
    assert_eq!(text_with("s_endpgm", &options), Ok(vec![0, 0, 0x81, 0xbf]));
    let named = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"\ns_endpgm";
    assert_eq!(text_with(named, &options), Ok(vec![0, 0, 0xb0, 0xbf]));
}
