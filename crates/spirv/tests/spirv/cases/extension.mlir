!Node = !spirv.struct<Node, (!spirv.ptr<!spirv.struct<Node>, PhysicalStorageBuffer> [0], f32 [8])>
spirv.module PhysicalStorageBuffer64 GLSL450 requires #spirv.vce<v1.5, [Shader, PhysicalStorageBufferAddresses], []> {
  @spirv_id_1 = spvx.String("a.hlsl")
  spvx.Source(HLSL, 600, @spirv_id_1)
  spvx.TypeForwardPointer(!spirv.ptr<!Node, PhysicalStorageBuffer>, PhysicalStorageBuffer)
  spvx.MemberName(!Node, 1, "weight")
  spirv.SpecConstant @count spec_id(3) = 4 : i32
  @twice = spvx.SpecConstantOp(IMul, @count, 2 : i32) : i32
  @zero = spvx.ConstantNull() : vector<2xf32>
  spirv.GlobalVariable @list : !spirv.ptr<!spvx.array<@twice x f32>, Private>
  @start = spvx.Variable(Private, 7 : i32) : !spirv.ptr<i32, Private>
  spvx.Name(@start, "second name")
  spirv.GlobalVariable @sampler bind(0, 1) : !spirv.ptr<!spvx.Sampler, UniformConstant>
  spvx.type !spvx.copy<1, !spirv.ptr<i32, Private>>
  spirv.func @weigh(%node: !spirv.ptr<!Node, PhysicalStorageBuffer> {spvx.unmarked}) "None" {
    spvx.Name(%node, "node")
    spirv.Return
  }
  spirv.func @run() "None" {
    spvx.Line(@spirv_id_1, 3, 1)
    %none = spirv.Constant 0 : i32
    %last = spirv.mlir.loop -> i32 {
      spirv.Branch ^head(%none : i32)
    ^head(%i: i32):
      spvx.Name(this, "head")
      %limit = spirv.mlir.referenceof @twice : i32
      %more = spirv.ULessThan %i, %limit : i32
      spirv.BranchConditional %more, ^body, ^done
    ^body:
      %found = spvx.IEqual(%i, 5 : i32) : i1
      spvx.SelectionMerge(^rest, None)
      spirv.BranchConditional %found, ^leave, ^rest
    ^leave:
      spirv.Branch ^done
    ^rest:
      spirv.Branch ^next
    ^next:
      %one = spirv.Constant 1 : i32
      %j = spirv.IAdd %i, %one {no_unsigned_wrap} : i32
      spirv.Branch ^head(%j : i32)
    ^done:
      spirv.mlir.merge %i : i32
    }
    spvx.Store(@start, %last)
    %null = spirv.mlir.referenceof @zero : vector<2xf32>
    %slope = spvx.DPdx(%null) : vector<2xf32>
    spirv.Return
  }
  spvx.EntryPoint(Fragment, @run, "main", @start)
  spirv.ExecutionMode @run "OriginUpperLeft"
}
