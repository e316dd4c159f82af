//! Puts similar functions side by side, where gzip can find what they share.
//!
//! wasm-bindgen orders functions by size. In order of name, the instances of a generic function are
//! neighbours, and the page is about a tenth smaller.

use std::collections::HashMap;
use std::convert::Infallible;

use anyhow::Result;
use wasm_encoder::reencode::{Error, Reencode};
use wasm_encoder::{CodeSection, FunctionSection, Module};
use wasmparser::{
    CodeSectionReader, CustomSectionReader, FunctionSectionReader, KnownCustom, Name, Parser,
    Payload, TypeRef,
};

/// `wasm` with its functions in order of name, and without the names or any other custom section.
pub fn by_name(wasm: &[u8]) -> Result<Vec<u8>> {
    let (mut imported, mut bodies, mut names) = (0, Vec::new(), HashMap::new());
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    imported += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            Payload::CodeSectionEntry(body) => bodies.push(body.as_bytes()),
            Payload::CustomSection(section) => names.extend(function_names(&section)?),
            _ => {}
        }
    }
    let mut order: Vec<u32> = (0..bodies.len() as u32).collect();
    order.sort_by_key(|&old| (names.get(&(imported + old)), bodies[old as usize]));
    let mut new_indices: Vec<u32> = (0..imported + order.len() as u32).collect();
    for (new, &old) in (imported..).zip(&order) {
        new_indices[(imported + old) as usize] = new;
    }
    let mut module = Module::new();
    Reorder { order, new_indices }.parse_core_module(&mut module, Parser::new(0), wasm)?;
    Ok(module.finish())
}

/// By index, and less the hash that tells one instance from another.
fn function_names<'a>(section: &CustomSectionReader<'a>) -> Result<Vec<(u32, &'a str)>> {
    let (KnownCustom::Name(parts), mut found) = (section.as_known(), Vec::new()) else {
        return Ok(Vec::new());
    };
    for part in parts {
        let Name::Function(names) = part? else { continue };
        for naming in names {
            let naming = naming?;
            let name = naming.name.rsplit_once("::h").map_or(naming.name, |(name, _)| name);
            found.push((naming.index, name));
        }
    }
    Ok(found)
}

struct Reorder {
    /// The positions that the module's own functions had, in their new order.
    order: Vec<u32>,
    /// Of every function, by its old index. Imports come first, and keep theirs.
    new_indices: Vec<u32>,
}

impl Reencode for Reorder {
    type Error = Infallible;

    fn function_index(&mut self, old: u32) -> Result<u32, Error> {
        Ok(self.new_indices[old as usize])
    }

    fn parse_function_section(
        &mut self,
        functions: &mut FunctionSection,
        section: FunctionSectionReader,
    ) -> Result<(), Error> {
        let types = section.into_iter().collect::<Result<Vec<_>, _>>()?;
        self.order.iter().for_each(|&old| _ = functions.function(types[old as usize]));
        Ok(())
    }

    fn parse_code_section(
        &mut self,
        code: &mut CodeSection,
        section: CodeSectionReader,
    ) -> Result<(), Error> {
        let bodies = section.into_iter().collect::<Result<Vec<_>, _>>()?;
        let mut order = self.order.clone().into_iter();
        order.try_for_each(|old| self.parse_function_body(code, bodies[old as usize].clone()))
    }

    fn parse_custom_section(
        &mut self,
        _: &mut Module,
        _: CustomSectionReader,
    ) -> Result<(), Error> {
        Ok(())
    }
}
