module attributes {gpu.container_module} {
  gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.0, [Kernel, Addresses], []>, #spirv.resource_limits<>>] {
    spirv.module @__spv__kernels Physical32 OpenCL attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Kernel, Addresses], []>, #spirv.resource_limits<>>} {
      spirv.GlobalVariable @__builtin__LocalInvocationId__ built_in("LocalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
      spirv.func @sum(%arg0: !spirv.ptr<!spirv.array<16 x i32>, CrossWorkgroup>, %arg1: i32) "None" attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [16, 1, 1]>, workgroup_attributions = 0 : i64} {
        %__builtin__LocalInvocationId___addr = spirv.mlir.addressof @__builtin__LocalInvocationId__ : !spirv.ptr<vector<3xi32>, Input>
        %0 = spirv.Load "Input" %__builtin__LocalInvocationId___addr : vector<3xi32>
        %1 = spirv.CompositeExtract %0[0 : i32] : vector<3xi32>
        %cst0_i32 = spirv.Constant 0 : i32
        %cst1_i32 = spirv.Constant 1 : i32
        %2 = spirv.AccessChain %arg0[%1] : !spirv.ptr<!spirv.array<16 x i32>, CrossWorkgroup>, i32 -> !spirv.ptr<i32, CrossWorkgroup>
        %3 = spirv.Load "CrossWorkgroup" %2 : i32
        %4 = spirv.IAdd %3, %arg1 : i32
        %cst0_i32_0 = spirv.Constant 0 : i32
        %cst1_i32_1 = spirv.Constant 1 : i32
        %5 = spirv.AccessChain %arg0[%1] : !spirv.ptr<!spirv.array<16 x i32>, CrossWorkgroup>, i32 -> !spirv.ptr<i32, CrossWorkgroup>
        spirv.Store "CrossWorkgroup" %5, %4 : i32
        spirv.Return
      }
    }
    func.func @sum(%arg0: memref<16xi32>, %arg1: i32) attributes {gpu.kernel} {
      return
    }
  }
}

