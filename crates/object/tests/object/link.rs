//! The linker.

use gfxas_object::link::{BuildId, Input, Options, link};
use gfxas_object::{Object, note};

use crate::files::{FIRST, FRAMES, LINKED, SECOND};

fn link_all(objects: &[Object], options: &Options) -> Result<Vec<u8>, String> {
    let inputs: Vec<_> = objects.iter().map(|object| Input::new("in.o", object)).collect();
    link(&inputs, options).map_err(|errors| errors.iter().map(ToString::to_string).collect())
}

fn both() -> [Object<'static>; 2] {
    [FIRST, SECOND].map(|file| Object::parse(file).unwrap())
}

fn lenient() -> Options {
    let mut options = Options::default();
    options.allow_undefined = true;
    options
}

/// Asserts that all but `.comment` is as in a file that ld.lld linked.
#[track_caller]
fn assert_links_to(objects: &[Object], recorded: &[u8]) {
    let ours = link_all(objects, &lenient()).unwrap();
    let theirs = Object::parse(recorded).unwrap();
    let comment = &theirs[theirs.section_named(".comment").unwrap()].data;
    let loaded = 64..comment.as_ptr().addr() - recorded.as_ptr().addr();
    assert_eq!(ours[loaded.clone()], recorded[loaded]);
    let ours = Object::parse(&ours).unwrap();
    assert_eq!((ours.abi, ours.symbols), (theirs.abi, theirs.symbols));
}

#[test]
fn all_but_the_comment_is_llds() {
    assert_links_to(&both(), LINKED);
}

/// The second copy repeats the common entries, and loses the functions that are in groups.
#[test]
fn frames_and_groups_are_joined_as_lld_joins_them() {
    let frames = Object::parse(FRAMES).unwrap();
    assert_links_to(&[frames.clone(), frames], include_bytes!("data/frames.co"));
}

#[test]
fn faults_name_the_symbol_or_the_target() {
    let [first, second] = both();
    let mut other = second.clone();
    other.abi.flags += 1;
    let mut mistyped = second.clone();
    mistyped.sections[0].kind = gfxas_object::elf::SHT_SYMTAB;
    for (objects, said) in [
        (vec![first.clone(), second.clone()], "undefined symbol `outside` (at .text+0x8)"),
        (vec![second.clone(), second], "`counter` is already defined"),
        (vec![mistyped], "has the type of an ELF table"),
        (vec![first, other], "for gfx902:xnack-"),
    ] {
        let errors = link_all(&objects, &Options::default()).unwrap_err();
        assert!(errors.contains(said), "{errors}");
    }
}

#[test]
fn a_pinned_section_stays_until_it_is_pushed() {
    let mut objects = both();
    objects[0].placement.addresses = vec![(".text".into(), 0x5000), (".data".into(), 0x5010)];
    let file = link_all(&objects, &lenient()).unwrap();
    let linked = Object::parse(&file).unwrap();
    let address = |name| linked[linked.section_named(name).unwrap()].address;
    assert_eq!(address(".text"), 0x5000);
    assert!(address(".data") >= 0x6000);
}

#[test]
fn a_build_id_follows_the_contents() {
    let mut options = lenient();
    options.build_id = Some("sha1".parse::<BuildId>().unwrap());
    let id = |objects: &[Object]| {
        let file = link_all(objects, &options).unwrap();
        let linked = Object::parse(&file).unwrap();
        linked
            .notes()
            .unwrap()
            .iter()
            .find(|found| found.kind == note::BUILD_ID)
            .unwrap()
            .data
            .to_vec()
    };
    let [first, second] = both();
    assert_eq!(id(&both()).len(), 20);
    assert_eq!(id(&both()), id(&both()));
    assert_ne!(id(&both()), id(&[second, first]));
}

#[test]
fn a_huge_output_is_refused() {
    let mut objects = both();
    objects[0].sections[0].align = 1 << 40;
    assert!(link_all(&objects, &lenient()).unwrap_err().contains("limit"));
}
