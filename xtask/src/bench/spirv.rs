//! SPIR-V in both directions, beside mlir-translate.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use super::Bench;
use super::race::{Call, Check, Race};
use crate::Result;

/// The functions of a generated module.
#[derive(Clone, Copy)]
pub enum Functions {
    /// So many copies of [`FUNCTION`].
    Loops(usize),
    /// One function with so many arithmetic operations, as in an unrolled kernel.
    Arithmetic(usize),
}

/// The modules, by the size of their binaries.
pub const SIZES: [(&str, Functions); 3] = [
    ("1 KB", Functions::Loops(1)),
    ("1 MB", Functions::Loops(1400)),
    ("1 MB of arithmetic", Functions::Arithmetic(50_000)),
];

/// A loop that reads a buffer, computes, and stores under a condition.
const FUNCTION: &str = r#"(%count: i32, %scale: f32) "None" {
    %zero = spirv.Constant 0 : i32
    %one = spirv.Constant 1 : i32
    %bias = spirv.Constant 0.5 : f32
    %base = spirv.mlir.addressof @data : !buffer
    spirv.mlir.loop {
      spirv.Branch ^head(%zero : i32)
    ^head(%i: i32):
      %more = spirv.SLessThan %i, %count : i32
      spirv.BranchConditional %more, ^body, ^done
    ^body:
      %place = spirv.AccessChain %base[%zero, %i] : !buffer, i32, i32 -> !spirv.ptr<f32, StorageBuffer>
      %x = spirv.Load "StorageBuffer" %place : f32
      %a = spirv.FMul %x, %scale : f32
      %b = spirv.FAdd %a, %bias : f32
      %c = spirv.GL.Sin %b : f32
      %d = spirv.GL.Fma %c, %x, %a : f32
      %pair = spirv.CompositeConstruct %c, %d : (f32, f32) -> vector<2xf32>
      %twice = spirv.VectorTimesScalar %pair, %scale : (vector<2xf32>, f32) -> vector<2xf32>
      %e = spirv.Dot %pair, %twice : vector<2xf32> -> f32
      %f = spirv.ConvertSToF %i : i32 to f32
      %g = spirv.FSub %e, %f : f32
      %grows = spirv.FOrdGreaterThan %g, %x : f32
      spirv.mlir.selection {
        spirv.BranchConditional %grows, ^store, ^after
      ^store:
        spirv.Store "StorageBuffer" %place, %g : f32
        spirv.Branch ^after
      ^after:
        spirv.mlir.merge
      }
      spirv.Branch ^next
    ^next:
      %j = spirv.IAdd %i, %one : i32
      spirv.Branch ^head(%j : i32)
    ^done:
      spirv.mlir.merge
    }
    spirv.Return
  }"#;

/// Each operation takes the last result and a recent one.
fn arithmetic(count: usize, text: &mut String) -> std::fmt::Result {
    writeln!(text, "  spirv.func @f(%0: f32, %1: f32) -> f32 \"None\" {{")?;
    for number in 2..count {
        let name = ["FAdd", "FMul", "FSub", "FDiv"][number * number % 7 % 4];
        let (last, recent) = (number - 1, number.saturating_sub(2 + number % 19));
        writeln!(text, "    %{number} = spirv.{name} %{last}, %{recent} : f32")?;
    }
    writeln!(text, "    spirv.ReturnValue %{} : f32\n  }}", count - 1)
}

impl Bench {
    fn module(&self, functions: Functions) -> Result<PathBuf> {
        let mut text = String::from(
            "!buffer = !spirv.ptr<!spirv.struct<(!spirv.rtarray<f32, stride=4> [0]), Block>, StorageBuffer>\n\
             spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {\n  \
             spirv.GlobalVariable @data bind(0, 0) : !buffer\n",
        );
        match functions {
            Functions::Loops(count) => (0..count)
                .try_for_each(|number| writeln!(text, "  spirv.func @f{number}{FUNCTION}"))?,
            Functions::Arithmetic(count) => arithmetic(count, &mut text)?,
        }
        let path = self.folder.join("module.mlir");
        fs::write(&path, text + "}\n")?;
        Ok(path)
    }

    fn translate(&self, direction: &str, input: &Path, output: &Path) -> Call {
        let call = self.llvm("mlir-translate").args(["--no-implicit-module", direction]);
        call.args([input]).writing(output)
    }

    pub(super) fn spirv_build(&self, functions: Functions) -> Result<Race> {
        let text = self.module(functions)?;
        let [theirs, ours, again] =
            ["mlir.spv", "gfxas.spv", "again.mlir"].map(|name| self.folder.join(name));
        Ok(Race {
            rival: "mlir-translate",
            theirs: vec![self.translate("--serialize-spirv", &text, &theirs)],
            ours: self.gfxas("spirv").args([Path::new("build"), &text]).writing(&ours),
            checks: vec![Check::Succeeds(self.translate("--deserialize-spirv", &ours, &again))],
            input_size: fs::metadata(text)?.len(),
        })
    }

    pub(super) fn spirv_import(&self, functions: Functions) -> Result<Race> {
        let [binary, theirs, ours, again] =
            ["mlir.spv", "mlir.mlir", "gfxas.mlir", "again.spv"].map(|name| self.folder.join(name));
        self.translate("--serialize-spirv", &self.module(functions)?, &binary).run()?;
        Ok(Race {
            rival: "mlir-translate",
            theirs: vec![self.translate("--deserialize-spirv", &binary, &theirs)],
            ours: self.gfxas("spirv").args([Path::new("import"), &binary]).writing(&ours),
            checks: vec![Check::Succeeds(self.translate("--serialize-spirv", &ours, &again))],
            input_size: fs::metadata(binary)?.len(),
        })
    }
}
