// Valid modules, from which many more inputs are made. Each starts with a line `// NAME`.

// arrays and pointers
module {
  func.func private @f(!spirv.array<4 x f32, stride=4>, !spirv.rtarray<i32, stride=8>)
  func.func private @g(!spirv.ptr<i8, Workgroup>)
}

// matrices and tensors
module {
  func.func private @f(!spirv.matrix<3 x vector<2xf16>>, !spirv.coopmatrix<8x16xi32, Subgroup, MatrixB>)
  func.func private @g(!spirv.arm.tensor<2x3xi8>, !spirv.arm.tensor<?x?xi16>, !spirv.arm.tensor<*xi64>)
}

// images
module {
  func.func private @f(!spirv.sampled_image<!spirv.image<f32, Cube, NoDepth, Arrayed, SingleSampled, NeedSampler, Rgba8>>)
}

// structs
module {
  func.func private @f(!spirv.struct<(f32 [0, NonWritable, MatrixStride=16], i32 [4]), Block>)
  func.func private @g(!spirv.struct<(i8 [RelaxedPrecision], i16)>, !spirv.struct<()>)
}

// named structs
module {
  func.func private @f(!spirv.struct<a, (!spirv.ptr<!spirv.struct<b, (!spirv.ptr<!spirv.struct<a>, Uniform>)>, Uniform>)>)
  func.func private @g(!spirv.struct<c, (i8 [0]), Block>)
  func.func private @h(!spirv.struct<c, (i8 [0]), Block>)
}

// built-in types
module {
  func.func private @f(memref<?x4xf32, 3>, tensor<*xi8>, vector<2x2xi1>, (i16) -> index) -> (ui8, f64)
}

// aliases
!item = !spirv.array<2 x f32>
#size = 4 : i32
module attributes {x.size = #size} {
  func.func private @f(!item, !spirv.ptr<!item, Private>)
}

// built-in attributes
module @outer attributes {x.a = [1, 2.5, true, "a\n\22", unit], x.b = {c = @d, "e f" = i8}, x.c} {
  func.func nested @f() attributes {a = array<i16: 1, -2>, b = -3 : si8, c = 0x7F800000 : f32}
  func.func private @"g h"() attributes {a = dense<[[1, 2], [3, 4]]> : tensor<2x2xui8>, b = 1.0e-3 : f16}
}

// target
module attributes {
  spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader, Int8], [SPV_KHR_8bit_storage]>,
    api=Vulkan, AMD:DiscreteGPU:7, #spirv.resource_limits<subgroup_size = 64,
      max_compute_workgroup_size = [8 : i32], min_subgroup_size = 4>>
} {
}

// records
module attributes {
  x.a = #spirv.coop_matrix_props_khr<m_size = 8, n_size = 8, k_size = 8, a_type = i8, b_type = i8,
    c_type = i8, result_type = i8, acc_sat = false, scope = <Subgroup>>,
  x.b = #spirv.coop_matrix_props_nv<m_size = 8, n_size = 8, k_size = 8, a_type = i8, b_type = i8,
    c_type = i8, result_type = i8, scope = <Subgroup>>,
  x.c = #spirv.cache_control_load_intel<cache_level = 0, load_cache_control = Cached>,
  x.d = #spirv.cache_control_store_intel<cache_level = 1, store_cache_control = WriteBack>,
  x.e = #spirv.memory_access<Volatile|Aligned>
} {
}

// interface
module {
  func.func @f(%a: f32 {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 1), StorageBuffer>},
      %b: i32 {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 2)>}) -> (f32 {x.a})
      attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [8, 4, 1], subgroup_size = 32>} {
    return %a : f32
  }
}

// nested modules
module {
  spirv.module @a Logical GLSL450 requires #spirv.vce<v1.0, [Shader], []> attributes {x.a} {
  }
  spirv.module @b Physical32 OpenCL {
  }
}

// entry points
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @id built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.func @main() "None" {
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main, @id
  spirv.ExecutionMode @main "LocalSize", 8, 4, 1
  spirv.ExecutionMode @main "ContractionOff"
}

// global variables
spirv.module Logical GLSL450 {
  spirv.SpecConstant @start = 1.5 : f32
  spirv.GlobalVariable @a initializer(@start) : !spirv.ptr<f32, Private>
  spirv.GlobalVariable @b bind(0, 1) {non_writable} : !spirv.ptr<i32, StorageBuffer>
  spirv.GlobalVariable @c {binding = 2 : i32, location = 3 : i32} : !spirv.ptr<i8, Output>
  spirv.func @f() "None" {
    %a = spirv.mlir.addressof @a : !spirv.ptr<f32, Private>
    %b = spirv.mlir.addressof @a : !spirv.ptr<f32, Private>
    spirv.Return
  }
}

// linkage
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @a {linkage_attributes = #spirv.linkage_attributes<linkage_name = "a", linkage_type = <Export>>} : !spirv.ptr<f32, Private>
  spirv.func @f(i32) -> i32 "Pure|Inline" attributes {
    linkage_attributes = #spirv.linkage_attributes<linkage_name = "f", linkage_type = <Import>>
  }
}

// specialization
spirv.module Logical GLSL450 {
  spirv.SpecConstant @a spec_id(3) = 4 : i32
  spirv.SpecConstant @b = true
  spirv.SpecConstantComposite @c (@a, @b) : !spirv.struct<(i32, i1)>
  spirv.EXT.SpecConstantCompositeReplicate @d (@a) : vector<4xi32>
  spirv.func @f() "None" {
    %a = spirv.mlir.referenceof @a : i32
    %c = spirv.mlir.referenceof @c : !spirv.struct<(i32, i1)>
    %d = spirv.mlir.referenceof @d : vector<4xi32>
    spirv.Return
  }
}

// specialized operations
spirv.module Logical GLSL450 {
  spirv.func @f(%a: i32) -> i32 "None" {
    %b = spirv.Constant 1 : i32
    %c = spirv.SpecConstantOperation wraps "spirv.IAdd"(%b, %b) : (i32, i32) -> i32
    spirv.ReturnValue %c : i32
  }
}

// calls
spirv.module Logical GLSL450 {
  spirv.func @f(%a: f32, %b: i32) -> f32 "DontInline" {
    spirv.FunctionCall @g() : () -> ()
    %c = spirv.FunctionCall @f(%a, %b) : (f32, i32) -> f32
    spirv.ReturnValue %c : f32
  }
  spirv.func @g() "None" {
    spirv.Return
  }
}

// physical pointers
spirv.module PhysicalStorageBuffer64 Vulkan {
  spirv.func @f(%a: !spirv.ptr<f32, PhysicalStorageBuffer> {spirv.decoration = #spirv.decoration<Aliased>},
      %b: !spirv.ptr<!spirv.ptr<i8, PhysicalStorageBuffer>, Function> {spirv.decoration = #spirv.decoration<RestrictPointer>}) "None" {
    %c = spirv.ConvertPtrToU %a : !spirv.ptr<f32, PhysicalStorageBuffer> to i64
    %d = spirv.Variable {aliased_pointer} : !spirv.ptr<!spirv.ptr<i16, PhysicalStorageBuffer>, Function>
    spirv.Return
  }
}

// variable lanes
spirv.module Logical GLSL450 attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.5, [], []>, #spirv.resource_limits<>>} {
  spirv.func @f(%a: i32) "None" {
    %b = spirv.GroupNonUniformBroadcast <Subgroup> %a, %a : i32, i32
    spirv.Return
  }
}

// branches
spirv.module Logical GLSL450 {
  spirv.func @f(%a: i1, %b: f32) "None" {
    spirv.BranchConditional %a [0, 2], ^left(%b : f32), ^right
  ^left(%c: f32):
    %d = spirv.FNegate %c : f32
    spirv.Branch ^end(%d, %a : f32, i1)
  ^right:
    spirv.Branch ^end(%b, %a : f32, i1)
  ^end(%e: f32, %f: i1):
    spirv.Return
  ^unreached:
    spirv.Unreachable
  }
}

// selections
spirv.module Logical GLSL450 {
  spirv.func @f(%a: i1, %b: f32) -> f32 "None" {
    %c:2 = spirv.mlir.selection control(Flatten) -> f32, i1 {
      spirv.BranchConditional %a, ^then, ^merge(%b : f32)
    ^then:
      %d = spirv.FNegate %b : f32
      spirv.Branch ^merge(%d : f32)
    ^merge(%e: f32):
      spirv.mlir.merge %e, %a : f32, i1
    }
    spirv.mlir.selection {
    }
    spirv.ReturnValue %c#0 : f32
  }
}

// switches
spirv.module Logical GLSL450 {
  spirv.func @f(%a: i32, %b: f32) "None" {
    spirv.mlir.selection {
      spirv.Switch %a : i32, [
        default: ^merge,
        1: ^one(%b : f32),
        -2: ^two
      ]
    ^one(%c: f32):
      spirv.Switch %a : i32, [default: ^two]
    ^two:
      spirv.Return
    ^merge:
      spirv.mlir.merge
    }
    spirv.Return
  }
}

// loops
spirv.module Logical GLSL450 {
  spirv.func @f(%a: i32) "None" {
    spirv.mlir.loop control(Unroll) {
      spirv.Branch ^header(%a : i32)
    ^header(%b: i32):
      %c = spirv.SLessThan %b, %a : i32
      spirv.BranchConditional %c, ^body, ^merge
    ^body:
      %d = spirv.IAdd %b, %a : i32
      spirv.Branch ^continue
    ^continue:
      spirv.Branch ^header(%d : i32)
    ^merge:
      spirv.mlir.merge
    }
    spirv.Return
  }
}

// operations in a host function
module {
  func.func @f(%a: f32 loc("a.c":1:2)) {
    %b = spirv.FNegate %a : f32 loc(unknown)
    spirv.Return
  }
}

// generic functions
"spirv.module"() <{addressing_model = #spirv.addressing_model<Logical>, memory_model = #spirv.memory_model<GLSL450>}> ({
  "spirv.func"() <{function_control = #spirv.function_control<None>, function_type = (i32) -> i32, sym_name = "f"}> ({
  ^entry(%a: i32):
    %d = "spirv.Constant"() <{value = 1 : i32}> : () -> i32
    %b = "spirv.SpecConstantOperation"() ({
      %c = "spirv.Not"(%d) : (i32) -> i32
      "spirv.mlir.yield"(%c) : (i32) -> ()
    }) : () -> i32
    "spirv.ReturnValue"(%b) : (i32) -> ()
  }) : () -> ()
}) : () -> ()

// generic branches
spirv.module Logical GLSL450 {
  spirv.func @f(%a: i1, %b: i32) "None" {
    "spirv.BranchConditional"(%a, %b)[^one, ^two] <{operandSegmentSizes = array<i32: 1, 1, 0>}> : (i1, i32) -> ()
  ^one(%c: i32):
    "spirv.Switch"(%b, %c)[^two, ^one] <{case_operand_segments = array<i32: 1>,
      literals = dense<5> : vector<1xi32>, operandSegmentSizes = array<i32: 1, 0, 1>}> : (i32, i32) -> ()
  ^two:
    "spirv.Branch"(%b)[^one] : (i32) -> ()
  }
}
