//! Text as MLIR's lowerings leave it: among other dialects, and with ABI attributes.

use gfxas_diag::Source;
use gfxas_spirv::{Options, all_errors, build, check, format};

use crate::binaries::{built, imported};

fn target(capabilities: &str) -> String {
    format!(
        "#spirv.target_env<#spirv.vce<v1.6, [{capabilities}], [SPV_KHR_cooperative_matrix]>, #spirv.resource_limits<>>"
    )
}

fn kernel(arguments: &str, abi: &str, body: &str) -> String {
    format!(
        "spirv.func @k({arguments}) \"None\" attributes {{spirv.entry_point_abi = \
         #spirv.entry_point_abi<workgroup_size = [8, 1, 1]{abi}>}} {{\n{body}\nspirv.Return }}"
    )
}

fn shader(contents: &str) -> String {
    format!("spirv.module Logical GLSL450 {{\n{contents}\n}}")
}

fn bound(ty: &str, rest: &str) -> String {
    format!("%a: {ty} {{spirv.interface_var_abi = #spirv.interface_var_abi<(1, 2){rest}>}}")
}

fn assert_has(text: &str, lines: &[&str]) {
    lines.iter().for_each(|line| assert!(text.contains(line), "{line} is not in\n{text}"));
}

#[test]
fn a_module_is_found_in_any_wrapping_and_takes_its_target() {
    let (module, target) =
        (shader(&kernel("", "", "%c = spirv.Constant 1.0 : f64")), target("Shader"));
    for text in [
        format!("gpu.module @g [{target}] {{\n{module}\ngpu.func @f() {{ gpu.return }}\n}}"),
        format!(
            "#t = {target}\ngpu.module @g\n  attributes {{a = \"}}\", spirv.target_env = #t}} {{ {module} }}"
        ),
        format!(
            "\"gpu.module\"() <{{sym_name = \"g\"}}> ({{\n{module}\n}}) {{spirv.target_env = {target}}} : () -> ()"
        ),
        format!(
            "x.outer {{\n module attributes {{spirv.target_env = {target}}} {{\n{module}\n}}\n}}\n{{-# a: {{}} #-}}"
        ),
        format!(
            "module attributes {{spirv.target_env = {target}}} {{\nfunc.func @h() {{\n%0 = arith.constant 1 : i32\nreturn }}\n{module}}}"
        ),
    ] {
        let error = build(&Source::new("in", &text), &Options::default()).unwrap_err();
        assert!(error.message.ends_with("Float64, which the `target_env` lacks"), "{error}");
        let printed =
            format(&Source::new("in", text.replace("f64", "f32")), &Options::default()).unwrap();
        assert_has(&imported(&built(&printed)), &["spirv.EntryPoint \"GLCompute\" @k"]);
    }
}

#[test]
fn a_module_is_chosen_by_its_gpu_module() {
    let beside = "spirv.module @__spv__a Logical GLSL450 { spirv.SpecConstant @in_a = 1 : i32 }";
    let inside = format!("gpu.module @b {{ {} }}", shader("spirv.SpecConstant @in_b = 1 : i32"));
    let (source, mut options) =
        (Source::new("in", format!("{beside}\n{inside}")), Options::default());
    assert_eq!(
        build(&source, &options).unwrap_err().help.unwrap(),
        "choose one with --module: __spv__a, b"
    );
    for name in ["a", "b"] {
        options.module = Some(name.into());
        assert_has(&imported(&build(&source, &options).unwrap()), &[&format!("@in_{name}")]);
    }
}

#[test]
fn another_dialect_is_refused_inside_a_module_and_a_misspelt_one_anywhere() {
    let said =
        |text: String| check(&Source::new("in", text), &Options::default()).unwrap_err().message;
    assert_eq!(
        said(shader(&kernel("", "", "gpu.barrier"))),
        "`gpu.barrier` is not in the SPIR-V dialect"
    );
    assert_eq!(said(shader("").replace("spirv", "spriv")), "unknown operation `spriv.module`");
}

#[test]
fn arguments_become_variables_with_a_layout() {
    let buffer = "!spirv.ptr<!spirv.struct<(f32, !spirv.array<2 x vector<3xf32>>)>, StorageBuffer>";
    let read = format!(
        "%1 = spirv.Constant 1 : i32\n%p = spirv.AccessChain %a[%1, %1] : {buffer}, i32, i32 -> !spirv.ptr<vector<3xf32>, StorageBuffer>"
    );
    let text = imported(&built(&shader(&kernel(&bound(buffer, ""), "", &read))));
    assert_has(
        &text,
        &[
            "(f32 [0], !spirv.array<2 x vector<3xf32>, stride=16> [16]), Block>",
            "@k_arg_0 bind(1, 2) :",
        ],
    );

    let text = imported(&built(&shader(&kernel(&bound("i32", ", PushConstant"), "", ""))));
    assert_has(&text, &["spirv.GlobalVariable @k_arg_0 : ", "spirv.Load \"PushConstant\""]);

    let error = build(&Source::new("in", shader(&kernel("%a: f32", "", ""))), &Options::default());
    assert!(
        error.unwrap_err().message.contains("argument 1 of a shader's entry point has no binding")
    );
}

#[test]
fn a_mode_is_left_out_if_the_target_lacks_it() {
    let lowered = |capabilities| {
        let (target, kernel) =
            (target(capabilities), kernel("%a: f32", ", subgroup_size = 16", ""));
        imported(&built(&format!(
            "spirv.module Physical64 OpenCL attributes {{spirv.target_env = {target}}} {{ {kernel} }}"
        )))
    };
    assert_has(
        &lowered("Kernel, Addresses, SubgroupDispatch"),
        &["\"Kernel\" @k", "(%arg0: f32)", "\"SubgroupSize\", 16"],
    );
    assert!(!lowered("Kernel, Addresses").contains("SubgroupSize"));
}

#[test]
fn a_shader_with_cooperative_matrices_gets_the_vulkan_memory_model() {
    let body = "%m = spirv.Constant dense<1.0> : !spirv.coopmatrix<8x8xf32, Subgroup, MatrixAcc>
        %p = spirv.mlir.addressof @shared : !spirv.ptr<i32, Workgroup>
        %v = spirv.Load \"Workgroup\" %p : i32
        %w = spirv.AtomicIAdd <Device> <AcquireRelease> %p, %v : !spirv.ptr<i32, Workgroup>
        spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>";
    let module = shader(&format!(
        "spirv.GlobalVariable @shared : !spirv.ptr<i32, Workgroup>\n{}",
        kernel("", "", body)
    ));
    let text = format!("gpu.module @g [{}] {{ {module} }}", target("Shader, CooperativeMatrixKHR"));
    assert_has(
        &imported(&built(&text)),
        &[
            "Logical Vulkan",
            "[\"NonPrivatePointer\"]",
            "<QueueFamily> <AcquireRelease|WorkgroupMemory>",
            "WorkgroupMemory|MakeAvailable|MakeVisible>",
        ],
    );
}

/// The lines of the errors that building a module of these functions gives. The first is line 2.
fn lines_of_errors(bodies: &[&str]) -> Vec<String> {
    let function = |(number, body)| {
        format!("spirv.func @f{number}(%a: i32) \"None\" {{ {body} spirv.Return }}\n")
    };
    let text = shader(&bodies.iter().enumerate().map(function).collect::<String>());
    let errors = all_errors::build(&Source::new("in", text), &Options::default()).unwrap_err();
    errors.iter().map(|error| error.location.as_ref().unwrap().line.to_string()).collect()
}

#[test]
fn after_an_error_work_goes_on_at_the_next_function() {
    let (syntax, undefined, types) =
        ("%b = spirv.IAdd %a %a : i32", "%c = spirv.Not %b : i32", "%b = spirv.FNegate %a : i32");
    let call = "spirv.FunctionCall @f0(%a) : (i32) -> ()";
    assert_eq!(
        lines_of_errors(&[syntax, call, undefined, "\"open", types, types]),
        ["2", "4", "5", "6", "7"]
    );
    let (unknown, misplaced) =
        ("%b = spirv.SNegate %a {odd} : i32", "%b = spirv.SNegate %a {flat} : i32");
    assert_eq!(lines_of_errors(&[unknown, call, unknown]), ["2", "4"]);
    let endless = "spirv.Branch ^a ^a: spirv.Branch ^a ^b:";
    assert_eq!(lines_of_errors(&[misplaced, endless, "", endless]), ["2", "3", "5"]);
    assert_eq!(lines_of_errors(&[syntax; 50]).len(), 20);
}
