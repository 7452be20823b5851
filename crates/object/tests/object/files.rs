//! Reading and writing ELF files, whole and damaged.

use fastrand::Rng;
use gfxas_object::link::{Input, Options, link};
use gfxas_object::{Object, Place, Section, Symbol, elf};

use crate::damage;

pub const FIRST: &[u8] = include_bytes!("data/first.o");
pub const SECOND: &[u8] = include_bytes!("data/second.o");
pub const LINKED: &[u8] = include_bytes!("data/linked.co");
pub const FRAMES: &[u8] = include_bytes!("data/frames.o");

#[test]
fn llvms_objects_are_written_back_to_the_byte() {
    for file in [FIRST, SECOND, FRAMES] {
        assert_eq!(Object::parse(file).unwrap().to_bytes(), file);
    }
}

#[test]
fn a_linked_file_gives_what_the_loader_fills_in() {
    let object = Object::parse(LINKED).unwrap();
    let named = object
        .dynamic_relocations
        .iter()
        .filter_map(|r| Some((&*object[r.symbol?].name, r.addend)));
    assert_eq!(named.collect::<Vec<_>>(), [("outside", 0), ("outside", 8)]);
}

#[test]
fn sections_past_the_sixteen_bit_limit_are_kept() {
    let mut object = Object::default();
    for number in 0..70_000 {
        let id = object.add_section(Section::new(format!(".s{number}"), elf::SHT_PROGBITS, 0));
        object.add_symbol(Symbol::new(format!("s{number}"), Place::Section(id), 0));
    }
    assert!(Object::parse(&object.to_bytes()).unwrap() == object);
}

#[test]
fn every_truncation_is_an_error() {
    for length in 0..FIRST.len() {
        assert!(Object::parse(&FIRST[..length]).is_err());
    }
}

#[test]
fn damaged_files_are_refused_or_linked() {
    let mut options = Options::default();
    (options.allow_undefined, options.max_output_size) = (true, 1 << 20);
    let (mut random, mut linked) = (Rng::with_seed(3), 0);
    for file in [FIRST, SECOND, FRAMES, LINKED].repeat(2500) {
        let damaged = damage(file, &[], &mut random);
        if let Ok(object) = Object::parse(&damaged) {
            linked += usize::from(link(&[Input::new("damaged.o", &object)], &options).is_ok());
        }
    }
    assert!(linked > 1000);
}
