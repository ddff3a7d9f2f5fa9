//! A lossless model of a SPIR-V module.
//!
//! The words are the representation. A [`Module`] keeps them as they came and indexes them once; an [`Inst`] is a view
//! of one instruction, decoded on demand. Instructions that the grammar does not know are carried along untouched.
//!
//! - [`Module`]: definitions, [`Function`]s, [`EntryPoint`]s, [`Type`]s, names and [`Decorated`] values.
//! - [`Constants`]: the values of constants under a [`Specialization`].
//! - [`Layout`]: byte offsets and sizes inside blocks. [`Aligner`]: the alignments that Vulkan asks of them.
//! - [`DebugInfo`]: source files, lines and names.
//! - [`Disassembler`]: instructions as text.
//! - [`Builder`] and [`FunctionWriter`]: the only way to edit.
//!
//! Reading checks what it takes to use a module without panicking or looping. It is no validator.

#![forbid(unsafe_code)]

mod alignment;
mod builder;
mod constants;
mod debug_info;
mod declarations;
mod decode;
mod decorations;
mod disassemble;
mod function_writer;
mod grammar;
mod id;
mod id_table;
mod instruction;
mod layout;
mod limits;
mod module;
mod nesting;
mod read;
mod read_function;
mod source_text;
mod types;

pub use alignment::{Aligner, Alignment};
pub use builder::{Builder, Section};
pub use constants::{Constants, Specialization, mask, sign_extend};
pub use debug_info::{DebugInfo, Location, Position};
pub use decorations::Decorated;
pub use disassemble::Disassembler;
pub use function_writer::FunctionWriter;
pub use id::{BlockId, Id, InstId};
pub use id_table::IdTable;
pub use instruction::{Inst, encode, encode_string};
pub use layout::{Layout, Step};
pub use module::{Block, ByteOrder, EntryPoint, Function, Module};
pub use read::ReadError;
pub use source_text::line_directive;
pub use spirv;
pub use types::Type;
