//! A mistake in a table is refused, with its place and its cause.

const SOUND: &str = "\
processors gfx900 : 9 dots
layout sopp words=1 [31:23]=0x17f op[22:16] simm16[15:0]
signature none() layout=sopp
s_endpgm none() 9:0x01
";

fn compile(added: &str) -> Result<gfxas_tables::Compiled, String> {
    let table = [SOUND, added].concat();
    gfxas_tables::compile(&[("t.txt", &table)], |name| name.len() as u32)
}

#[test]
fn each_mistake_is_named_at_its_line() {
    #[rustfmt::skip]
    let cases = [
        ("s_a 9:2", "t.txt:5: the row has no signature"),
        ("s_a other() 9:2", "t.txt:5: no signature `other`"),
        ("s_a none(1) 9:2", "t.txt:5: `none` takes 0 arguments"),
        ("s_a none() 9:two", "t.txt:5: `two` is not a number"),
        ("s_a@dost none() 9:2", "t.txt:5: `dost` is no feature or generation"),
        ("s_a none() 9:2 vdst=1", "t.txt:5: the layout has no field `vdst`"),
        ("s_a none() 9:2 simm16.16=1", "t.txt:5: no bits `simm16.16`"),
        ("s_a none() 9:2 simm16=0x10000", "t.txt:5: simm16=0x10000: 0x10000 does not fit"),
        ("s_a none() 9:2 simm16:sgpr.b33", "t.txt:5: simm16:sgpr.b33: `b33` is no type"),
        ("s_a none() 9:2 simm16:sgpr.b32,wr", "t.txt:5: simm16:sgpr.b32,wr: `wr` is no option"),
        ("s_a none() 9:2 simm16:sgpr.b32,neg=op", "a single bit is needed"),
        ("s_a none() 9:2 variant=e16", "t.txt:5: `e16` is no variant"),
        ("v_a vop1(q.b32) 9:2", "t.txt:5: `q.` is no operand prefix"),
        ("signature bare() +'a'\ns_a bare() 9:2", "t.txt:6: the form names no layout"),
        ("signature again() again()\ns_a again() 9:2", "`again` contains itself"),
        ("class own own\ns_a none() 9:2 simm16:own.b32", "`own` contains itself"),
        ("layout short op[6:0]\ns_a none() 9:2\nsignature b() layout=short\ns_b b() 9:3", "t.txt:8: the layout has no size"),
        ("layout odd words=1 op[0:6]\nsignature b() layout=odd\ns_b b() 9:3", "t.txt:5: `0:6` is no range of bits"),
        ("layout", "t.txt:5: this layout has no name"),
        ("processors gfx1010 10", "t.txt:5: expected `NAMES : GENERATION FEATURES`"),
        ("encoding SOPP", "t.txt:5: the encoding names no layout"),
        ("s_a none() 9:0x80", "the opcode of s_a: 0x80 does not fit in 7 bits"),
        ("s_a none() 9:0x01", "s_endpgm and s_a both decode from"),
    ];
    assert!(compile("s_a@dots none() 9:2").is_ok());
    for (added, expected) in cases {
        let said = compile(added).expect_err(added);
        assert!(said.contains(expected), "{added}: {said}");
    }
}

#[test]
fn a_statement_starts_in_the_first_column_and_a_name_keeps_to_one_file() {
    let said = |files| gfxas_tables::compile(files, |_| 0).unwrap_err();
    assert_eq!(said(&[("a.txt", "  s_nop")]), "a.txt:1: an indented line continues nothing");
    let twice = [("a.txt", SOUND), ("b.txt", "signature none() layout=sopp")];
    assert_eq!(said(&twice), "b.txt:1: `none` is also in a.txt");
}
