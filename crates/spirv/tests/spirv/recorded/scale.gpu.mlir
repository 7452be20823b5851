module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  gpu.module @kernels {
    gpu.func @scale(%data: memref<?xf32>, %factor: f32, %count: index) kernel
        attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>} {
      %i = gpu.global_id x
      %inside = arith.cmpi slt, %i, %count : index
      scf.if %inside {
        %old = memref.load %data[%i] : memref<?xf32>
        %new = arith.mulf %old, %factor : f32
        memref.store %new, %data[%i] : memref<?xf32>
      }
      gpu.return
    }
  }
  func.func @host(%data: memref<?xf32>, %factor: f32, %count: index) {
    %one = arith.constant 1 : index
    gpu.launch_func @kernels::@scale blocks in (%count, %one, %one) threads in (%one, %one, %one)
        args(%data : memref<?xf32>, %factor : f32, %count : index)
    return
  }
}
