module attributes {gpu.container_module} {
  gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.0, [Kernel, Addresses], []>, #spirv.resource_limits<>>] {
    gpu.func @sum(%data: memref<16xi32>, %bias: i32) kernel
        attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [16, 1, 1]>} {
      %i = gpu.thread_id x
      %old = memref.load %data[%i] : memref<16xi32>
      %new = arith.addi %old, %bias : i32
      memref.store %new, %data[%i] : memref<16xi32>
      gpu.return
    }
  }
}
