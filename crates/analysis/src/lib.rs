//! What decoded code does. The disassembler, the checker and the assembler's `auto` all ask here.
//!
//! This crate is an implementation detail of `gfxas`, and any release may change it.
//!
//! ```
//! use gfxas_analysis::{Program, Usage};
//! use gfxas_object::image::Image;
//! use gfxas_target::Target;
//!
//! // v_mov_b32 v7, v2; s_endpgm
//! let code = [0x02, 0x03, 0x0e, 0x7e, 0x00, 0x00, 0x81, 0xbf];
//! let image = Image::of_code(&code, Target::parse("gfx942").unwrap());
//! let program = Program::new(&image, &[], &[]);
//! assert_eq!(Usage::from_each(&program, &[0])[0].vgprs.count, 8);
//! ```
//!
//! | Question | Answer |
//! |---|---|
//! | Where does code start and end, and what is its wave size? | [`code_ranges`] |
//! | What does an instruction read and write? | [`Op`] |
//! | Which address does an `s_getpc_b64` become? | [`address`] |
//! | Which instructions and basic blocks are there? | [`Program`] |
//! | Which paths are there, and what holds along them? | [`Graph`], [`Analysis`] |
//! | How many registers does a kernel use, and which are live? | [`Usage`], [`live_registers`] |
//! | Which loops are there? | [`Loops`] |

pub mod address;
mod graph;
mod liveness;
mod loops;
mod op;
mod program;
mod ranges;
mod register_set;
mod usage;

pub use gfxas_isa::Role;
pub use graph::{Analysis, ByCases, Cases, Direction, Edge, Graph, Node, NodeId, Start};
pub use liveness::live_registers;
pub use loops::{Loop, LoopId, Loops};
pub use op::{FLAT_LIKE, Halves, Op, OpId, Operand, SGPRS, VMEM};
pub use program::{Block, BlockId, Destination, Exit, INDIRECT, Program, isa_for};
pub use ranges::{CodeRange, code_ranges, end_of, preloaded_entry};
pub use register_set::RegisterSet;
pub use usage::{Extent, Usage, registers_used};
