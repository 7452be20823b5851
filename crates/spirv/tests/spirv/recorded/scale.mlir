module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  spirv.module @__spv__kernels Logical GLSL450 {
    spirv.GlobalVariable @__builtin__GlobalInvocationId__ built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
    spirv.func @scale(%arg0: !spirv.ptr<!spirv.struct<(!spirv.rtarray<f32, stride=4> [0])>, StorageBuffer> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 0)>}, %arg1: f32 {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 1), StorageBuffer>}, %arg2: i32 {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 2), StorageBuffer>}) "None" attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>, workgroup_attributions = 0 : i64} {
      %__builtin__GlobalInvocationId___addr = spirv.mlir.addressof @__builtin__GlobalInvocationId__ : !spirv.ptr<vector<3xi32>, Input>
      %0 = spirv.Load "Input" %__builtin__GlobalInvocationId___addr : vector<3xi32>
      %1 = spirv.CompositeExtract %0[0 : i32] : vector<3xi32>
      %2 = spirv.SLessThan %1, %arg2 : i32
      spirv.mlir.selection {
        spirv.BranchConditional %2, ^bb1, ^bb2
      ^bb1:  // pred: ^bb0
        %cst0_i32 = spirv.Constant 0 : i32
        %cst0_i32_0 = spirv.Constant 0 : i32
        %cst1_i32 = spirv.Constant 1 : i32
        %3 = spirv.AccessChain %arg0[%cst0_i32, %1] : !spirv.ptr<!spirv.struct<(!spirv.rtarray<f32, stride=4> [0])>, StorageBuffer>, i32, i32 -> !spirv.ptr<f32, StorageBuffer>
        %4 = spirv.Load "StorageBuffer" %3 : f32
        %5 = spirv.FMul %4, %arg1 : f32
        %cst0_i32_1 = spirv.Constant 0 : i32
        %cst0_i32_2 = spirv.Constant 0 : i32
        %cst1_i32_3 = spirv.Constant 1 : i32
        %6 = spirv.AccessChain %arg0[%cst0_i32_1, %1] : !spirv.ptr<!spirv.struct<(!spirv.rtarray<f32, stride=4> [0])>, StorageBuffer>, i32, i32 -> !spirv.ptr<f32, StorageBuffer>
        spirv.Store "StorageBuffer" %6, %5 : f32
        spirv.Branch ^bb2
      ^bb2:  // 2 preds: ^bb0, ^bb1
        spirv.mlir.merge
      }
      spirv.Return
    }
  }
  gpu.module @kernels {
    gpu.func @scale(%arg0: memref<?xf32>, %arg1: f32, %arg2: index) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>} {
      %global_id_x = gpu.global_id  x
      %0 = arith.cmpi slt, %global_id_x, %arg2 : index
      scf.if %0 {
        %1 = memref.load %arg0[%global_id_x] : memref<?xf32>
        %2 = arith.mulf %1, %arg1 : f32
        memref.store %2, %arg0[%global_id_x] : memref<?xf32>
      }
      gpu.return
    }
  }
  func.func @host(%arg0: memref<?xf32>, %arg1: f32, %arg2: index) {
    %c1 = arith.constant 1 : index
    gpu.launch_func  @kernels::@scale blocks in (%arg2, %c1, %c1) threads in (%c1, %c1, %c1)  args(%arg0 : memref<?xf32>, %arg1 : f32, %arg2 : index)
    return
  }
}

