//! The inputs made from a row of `operations.txt`.

use gfxas_diag::Source;
use gfxas_spirv::Options;

use super::changes::{self, ALL_TYPES, FEW_TYPES, USUAL_TYPES};
use super::expand;

const TERMINATORS: [&str; 4] = ["Kill", "Return", "Unreachable", "EXT.EmitMeshTasks"];

/// One operation of a row.
#[derive(Clone)]
pub struct Operation {
    /// Without `spirv.`.
    pub name: &'static str,
    /// Each type, with its value if it is a constant.
    operands: Vec<(String, Option<String>)>,
    result: String,
    text: String,
    /// The first of a row gets the changes that the others would answer alike.
    leads_row: bool,
}

pub fn operations() -> impl Iterator<Item = Operation> {
    let rows =
        include_str!("operations.txt").lines().filter(|it| !it.is_empty() && !it.starts_with('#'));
    rows.flat_map(|row| {
        let [names, signature, text] = row.splitn(3, " |").collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        names.split(' ').enumerate().map(move |(index, name)| {
            let (operands, result, text) = (Vec::new(), String::new(), expand(text));
            Operation { name, operands, result, text, leads_row: index == 0 }
                .typed(&expand(signature))
        })
    })
}

impl Operation {
    fn typed(&self, signature: &str) -> Self {
        let (operands, result) = signature.split_once("->").expect(signature);
        let operand = |text: &str| match text.split_once(" = ") {
            Some((ty, value)) => (ty.to_owned(), Some(value.to_owned())),
            None => (text.to_owned(), None),
        };
        let operands = operands.split(';').map(str::trim).filter(|it| !it.is_empty()).map(operand);
        Self { operands: operands.collect(), result: result.trim().to_owned(), ..self.clone() }
    }

    fn signature(&self) -> String {
        let operand = |(ty, value): &(String, Option<String>)| match value {
            Some(value) => format!("{ty} = {value}"),
            None => ty.clone(),
        };
        format!(
            "{} -> {}",
            self.operands.iter().map(operand).collect::<Vec<_>>().join("; "),
            self.result
        )
    }

    /// A module with a function that holds `operation` and gives it its operands.
    fn module(&self, operation: &str) -> String {
        let (mut arguments, mut constants) = (Vec::new(), String::new());
        for (index, (ty, value)) in self.operands.iter().enumerate() {
            match value {
                Some(value) => constants += &format!("%{index} = spirv.Constant {value} : {ty}\n"),
                None => arguments.push(format!("%{index}: {ty}")),
            }
        }
        let result = if self.result.is_empty() { "" } else { "%r = " };
        let end = if TERMINATORS.contains(&self.name) { "" } else { "spirv.Return\n" };
        format!(
            "spirv.module Physical64 OpenCL {{\nspirv.func @f({}) \"None\" {{\n\
             {constants}{result}{operation}\n{end}}}\n}}\n",
            arguments.join(", ")
        )
    }

    /// The module with the operation in its custom form.
    pub fn custom(&self) -> String {
        let mut text = self.text.replace("Tr", &self.result);
        for (index, (ty, _)) in self.operands.iter().enumerate() {
            text = text.replace(&format!("T{index}"), ty);
        }
        self.module(&format!("spirv.{}{text}", self.name))
    }

    fn generic(&self, attributes: &str) -> String {
        let values: Vec<_> = (0..self.operands.len()).map(|index| format!("%{index}")).collect();
        let types: Vec<_> = self.operands.iter().map(|operand| &*operand.0).collect();
        let (name, values, types, result) =
            (self.name, values.join(", "), types.join(", "), &self.result);
        self.module(&format!("\"spirv.{name}\"({values}){attributes} : ({types}) -> ({result})"))
    }

    /// The attributes in the generic form, as we print them. MLIR then judges them.
    fn attributes(&self) -> String {
        let mut options = Options::default();
        options.generic = true;
        let printed =
            gfxas_spirv::format(&Source::new(self.name, self.custom()), &options).unwrap();
        let (_, rest) = printed.rsplit_once(&format!("\"spirv.{}\"(", self.name)).unwrap();
        rest[rest.find(')').unwrap() + 1..rest.find(" : (").unwrap()].to_owned()
    }

    /// The operation with another type in one place.
    fn retyped(&self, types: &str) -> Vec<Self> {
        let retype = |ty: String| {
            (0..self.operands.len() + usize::from(!self.result.is_empty())).map(move |index| {
                let mut changed = self.clone();
                let slot =
                    changed.operands.get_mut(index).map_or(&mut changed.result, |it| &mut it.0);
                slot.clone_from(&ty);
                changed
            })
        };
        changes::pool(types).into_iter().flat_map(retype).collect()
    }

    pub(super) fn inputs(&self) -> Vec<String> {
        let attributes = self.attributes();
        let reworded = |text: String| Self { text, ..self.clone() }.custom();
        let mut inputs = vec![
            self.custom(),
            self.generic(&attributes),
            self.generic(&format!("{attributes} {{x.a}}")),
        ];
        let signatures = changes::of_parts(&self.signature(), ALL_TYPES);
        inputs.extend(signatures.iter().map(|it| self.typed(it).custom()));
        inputs.extend(changes::of_parts(&self.text, USUAL_TYPES).into_iter().map(reworded));
        let mut others = self.retyped(if self.leads_row { USUAL_TYPES } else { FEW_TYPES });
        if self.leads_row {
            let [mut fewer, mut more, mut varying] = [(); 3].map(|()| self.clone());
            fewer.operands.pop();
            more.operands.push(("i32".to_owned(), None));
            varying.operands.iter_mut().for_each(|operand| operand.1 = None);
            others.extend([fewer, more, varying, Self { result: String::new(), ..self.clone() }]);
            inputs.push(self.generic(""));
            inputs.extend(
                changes::of_parts(&attributes, FEW_TYPES).iter().map(|it| self.generic(it)),
            );
            inputs.extend(changes::of_tokens(&self.text).into_iter().map(reworded));
        }
        inputs.extend(others.iter().map(|other| other.generic(&attributes)));
        inputs
    }
}
