//! Makes every function's pointers local, by copying the function for each way in which it is called.
//!
//! ```text
//! centre(textures[i]);                  centre'(i);
//! centre(sampler2D s) { use(s); }   =>  centre'(uint i) { use(textures[i]); }
//! ```
//!
//! Afterwards each access can be followed to its variable without leaving its function, and a bad index is reported
//! where it is used, not where the pointer was formed. A function that two entry points share is copied too, so each
//! function has one stage. Drivers inline every call, so the copies cost nothing at run time.

use rustc_hash::{FxHashMap, FxHashSet};
use shadersan_spirv::spirv::{Decoration, Op, StorageClass};
use shadersan_spirv::{Builder, Function, Id, Inst, InstId, Module, Type, encode};
use smallvec::SmallVec;

use crate::Error;
use crate::origin::{Chain, MAX_LINKS, derived_from};

/// The copies of a module's functions may be this many times its size.
const MAX_GROWTH: usize = 32;

/// The functions that the chosen entry points reach.
pub(crate) struct Reached {
    /// The module with its copies, unless none was needed.
    pub module: Option<Module>,
    /// Each function, with the index of its entry point.
    pub functions: Vec<(Id, usize)>,
    /// For each instruction of those functions in the new module, the one that it was made from.
    pub origins: FxHashMap<InstId, InstId>,
}

/// How an argument is computed: from a root, by a series of instructions that each take the last result.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Recipe {
    root: Id,
    links: Vec<InstId>,
}

/// One way to call a function. An argument with a recipe is replaced by the local values that the recipe needs.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Instance {
    function: Id,
    entry: usize,
    recipes: Vec<Option<Recipe>>,
}

/// A function as it is written out.
#[derive(Default)]
struct Output {
    code: Vec<u32>,
    origins: Vec<InstId>,
}

impl Output {
    fn push(&mut self, origin: Inst<'_>, op: Op, operands: impl IntoIterator<Item = u32>) {
        encode(&mut self.code, op, operands);
        self.origins.push(origin.at());
    }
}

/// `entries` are indices of entry points with distinct functions.
pub(crate) fn localize(module: &Module, entries: &[usize]) -> Result<Reached, Error> {
    if let Some(functions) = reached_as_they_are(module, entries) {
        return Ok(Reached { module: None, functions, origins: FxHashMap::default() });
    }
    let mut copier = Copier {
        module,
        builder: Builder::new(module),
        ids: FxHashMap::default(),
        instances: Vec::new(),
        kept: FxHashSet::default(),
    };
    for &entry in entries {
        copier.instance(Instance { function: module.entry_points()[entry].function, entry, recipes: Vec::new() });
    }
    let mut origins = Vec::new();
    let mut room = MAX_GROWTH * module.words().len();
    while let Some((id, instance)) = copier.instances.get(origins.len()).cloned() {
        let function =
            module.function(instance.function).ok_or(Error::Unsupported("it calls something that is no function"))?;
        let output = copier.write(id, function, &instance)?;
        room = room.checked_sub(output.code.len()).ok_or(Error::Unsupported("its calls are too many to follow"))?;
        copier.builder.set_function(id, output.code);
        origins.push(output.origins);
    }
    let copy = Module::from_words(copier.builder.finish())?;
    let functions: Vec<_> = copier.instances.iter().map(|(id, instance)| (*id, instance.entry)).collect();
    let written =
        functions.iter().filter_map(|&(id, _)| copy.function(id)).flat_map(|function| copy.span(&function.span));
    let origins = written.map(Inst::at).zip(origins.into_iter().flatten()).collect();
    Ok(Reached { module: Some(copy), functions, origins })
}

/// The usual case: no function is shared, and no argument needs a recipe.
fn reached_as_they_are(module: &Module, entries: &[usize]) -> Option<Vec<(Id, usize)>> {
    let mut functions: Vec<_> = entries.iter().map(|&entry| (module.entry_points()[entry].function, entry)).collect();
    let mut owners: FxHashMap<_, _> = functions.iter().copied().collect();
    let mut done = 0;
    while let Some(&(id, entry)) = functions.get(done) {
        done += 1;
        for inst in module.span(&module.function(id)?.span) {
            let is_call = inst.is(Op::FunctionCall);
            let needs_recipe = |position| recipe(module, inst, position).is_some_and(|it| it.is_needed(module));
            if is_call && (4..inst.words().len()).any(needs_recipe) {
                return None;
            }
            for callee in callbacks(module, inst).chain(is_call.then_some(3)).map(|position| inst.id(position)) {
                match owners.insert(callee, entry) {
                    None => functions.push((callee, entry)),
                    Some(owner) if owner != entry => return None,
                    Some(_) => {}
                }
            }
        }
    }
    Some(functions)
}

/// The positions of the functions that an instruction other than a call runs, as some on cooperative matrices do.
pub fn callbacks(module: &Module, inst: Inst<'_>) -> impl Iterator<Item = usize> + use<> {
    let mut positions = SmallVec::<[usize; 1]>::new();
    if matches!(
        inst.op(),
        Some(Op::CooperativeMatrixLoadTensorNV | Op::CooperativeMatrixPerElementOpNV | Op::CooperativeMatrixReduceNV)
    ) {
        module.id_operands(inst, |position| positions.extend(module.function(inst.id(position)).map(|_| position)));
    }
    positions.into_iter()
}

/// The recipe of an argument that is a logical pointer or a handle, as far back as its own function shows.
fn recipe(module: &Module, call: Inst<'_>, position: usize) -> Option<Recipe> {
    match module.value_type(call.id(position)) {
        Type::Pointer { class, .. } if class != StorageClass::PhysicalStorageBuffer => {}
        Type::Handle => {}
        _ => return None,
    }
    let (mut user, mut position, mut links) = (call, position, Vec::new());
    while links.len() < MAX_LINKS
        && let Some(link) = module.operand(user, position)
        && let &[source] = derived_from(module, link)
        && !matches!(link.op(), Some(Op::ImageTexelPointer | Op::UntypedImageTexelPointerEXT))
    {
        links.push(link.at());
        (user, position) = (link, source);
    }
    links.reverse();
    Some(Recipe { root: user.id(position), links })
}

fn is_global(module: &Module, id: Id) -> bool {
    module.definition(id).is_some_and(|inst| module.is_global(inst))
}

impl Recipe {
    /// A function's own variable, passed whole, says all that its checks need in its type. A way that was too
    /// long to follow may lead anywhere.
    fn is_needed(&self, module: &Module) -> bool {
        is_global(module, self.root)
            || self.links.len() == MAX_LINKS
            || self.links.iter().any(|&link| Chain::of(module.inst(link)).is_some())
    }

    /// The indices of the links that are not constants.
    fn local_indices<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = Id> + 'a {
        let links = self.links.iter().map(|&link| module.inst(link));
        links
            .filter_map(|link| Some(link.ids_from(Chain::of(link)?.base + 1)))
            .flatten()
            .copied()
            .filter(|&id| !is_global(module, id))
    }

    /// The values that a call must pass.
    fn inputs<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = Id> + 'a {
        Some(self.root).filter(|&root| !is_global(module, root)).into_iter().chain(self.local_indices(module))
    }
}

struct Copier<'m> {
    module: &'m Module,
    builder: Builder<'m>,
    ids: FxHashMap<Instance, Id>,
    instances: Vec<(Id, Instance)>,
    /// The functions whose own ids an instance has taken.
    kept: FxHashSet<Id>,
}

/// The state of one instance that is being written.
#[derive(Default)]
struct Scope<'i> {
    renamed: FxHashMap<Id, Id>,
    /// The parameters that have recipes, and the new parameters that carry their inputs.
    replaced: FxHashMap<Id, (&'i Recipe, Vec<Id>)>,
}

impl Scope<'_> {
    fn rename(&self, id: Id) -> Id {
        self.renamed.get(&id).copied().unwrap_or(id)
    }
}

impl Copier<'_> {
    /// The id of an instance, which is queued if it is new.
    fn instance(&mut self, mut instance: Instance) -> Id {
        if instance.recipes.iter().all(Option::is_none) {
            instance.recipes.clear();
        }
        if let Some(&id) = self.ids.get(&instance) {
            return id;
        }
        let keeps_ids = instance.recipes.is_empty() && self.kept.insert(instance.function);
        let id = if keeps_ids { instance.function } else { self.fresh_like(instance.function) };
        self.ids.insert(instance.clone(), id);
        self.instances.push((id, instance));
        id
    }

    fn fresh_like(&mut self, original: Id) -> Id {
        let id = self.builder.fresh_like(original);
        self.builder.copy_name(original, id);
        id
    }

    fn write(&mut self, id: Id, function: &Function, instance: &Instance) -> Result<Output, Error> {
        let module = self.module;
        let mut scope = Scope::default();
        for (&parameter, recipe) in function.parameters.iter().zip(&instance.recipes) {
            scope.replaced.extend(recipe.as_ref().map(|recipe| (parameter, (recipe, Vec::new()))));
        }
        if id != function.id {
            scope.renamed.insert(function.id, id);
            for inst in module.span(&function.span).skip(1) {
                if inst.op().is_none() {
                    return Err(Error::at(inst, "is unknown, so its function cannot be copied"));
                }
                if let Some(result) = inst.result().filter(|result| !scope.replaced.contains_key(result)) {
                    scope.renamed.insert(result, self.fresh_like(result));
                }
            }
        }

        let mut output = Output::default();
        self.signature(&mut output, id, function, &mut scope)?;
        let entry = function.blocks.first().ok_or(Error::Unsupported("it calls a function that it only declares"))?;
        let body_start =
            module.span(&entry.body).filter(|inst| inst.is_variable()).last().map_or(entry.body.start, Inst::end);
        for inst in module.span(&function.span).skip_while(|inst| !inst.is(Op::Label)) {
            if inst.at() == body_start {
                function.parameters.iter().for_each(|&parameter| self.recompute(&mut output, parameter, &mut scope));
            }
            if inst.is(Op::FunctionCall) {
                self.call(&mut output, inst, instance.entry, &scope);
                continue;
            }
            // Debug information may name a parameter, but not what took its place.
            let names_replaced = || inst.ids_from(5).iter().any(|id| scope.replaced.contains_key(id));
            if module.is_non_semantic(inst) && names_replaced() {
                continue;
            }
            let start = output.code.len();
            output.code.extend_from_slice(inst.words());
            output.origins.push(inst.at());
            let mut rename = |position| output.code[start + position] = scope.rename(inst.id(position)).0;
            inst.result_position().map(&mut rename);
            module.id_operands(inst, rename);
            for position in callbacks(module, inst) {
                let callback = Instance { function: inst.id(position), entry: instance.entry, recipes: Vec::new() };
                output.code[start + position] = self.instance(callback).0;
            }
        }
        Ok(output)
    }

    fn signature(
        &mut self,
        output: &mut Output,
        id: Id,
        function: &Function,
        scope: &mut Scope<'_>,
    ) -> Result<(), Error> {
        let module = self.module;
        let head = module.inst(function.span.start);
        // Each new parameter, with the value that gives it its type.
        let mut parameters = Vec::new();
        for &parameter in &function.parameters {
            let Some((recipe, inputs)) = scope.replaced.get_mut(&parameter) else {
                parameters.push((scope.rename(parameter), parameter));
                continue;
            };
            for original in recipe.inputs(module) {
                let input = self.builder.fresh_id();
                self.builder.copy_name(original, input);
                if module.is_decorated(original, Decoration::NonUniform) {
                    self.builder.decorate(input, None, Decoration::NonUniform, &[]);
                }
                inputs.push(input);
                parameters.push((input, original));
            }
        }
        let types: Option<Vec<_>> = parameters.iter().map(|&(_, original)| module.type_of(original)).collect();
        let types = types.ok_or_else(|| Error::at(head, "is passed a value of unknown type"))?;
        let signature =
            if scope.replaced.is_empty() { head.id(4) } else { self.builder.function_type(head.id(1), &types) };
        output.push(head, Op::Function, [head.word(1), id.0, head.word(3), signature.0]);
        for ((parameter, _), ty) in parameters.into_iter().zip(types) {
            output.push(head, Op::FunctionParameter, [ty.0, parameter.0]);
        }
        Ok(())
    }

    /// Follows a parameter's recipe, and lets the result stand for the parameter.
    fn recompute(&mut self, output: &mut Output, parameter: Id, scope: &mut Scope<'_>) {
        let module = self.module;
        let Some((recipe, inputs)) = scope.replaced.get(&parameter) else { return };
        let mut inputs = inputs.iter().copied();
        let mut supply = |id| if is_global(module, id) { id } else { inputs.next().unwrap_or(id) };
        let mut value = supply(recipe.root);
        for link in recipe.links.iter().map(|&link| module.inst(link)) {
            let result = self.builder.fresh_like(link.id(2));
            let chain = Chain::of(link);
            let head = [link.id(1), result].into_iter().chain(chain.and_then(|chain| chain.base_type)).chain([value]);
            let rest = link.ids_from(chain.map_or(3, |chain| chain.base) + 1).iter();
            let rest = rest.map(|&id| if chain.is_some() { supply(id) } else { id });
            output.push(link, link.op().unwrap_or(Op::CopyObject), head.chain(rest).map(|id| id.0));
            value = result;
        }
        scope.renamed.insert(parameter, value);
    }

    fn call(&mut self, output: &mut Output, call: Inst<'_>, entry: usize, scope: &Scope<'_>) {
        let module = self.module;
        let (mut arguments, mut recipes) = (Vec::new(), Vec::new());
        for position in 4..call.words().len() {
            let own = recipe(module, call, position);
            recipes.push(match own.as_ref().map(|own| (own, scope.replaced.get(&own.root))) {
                Some((own, Some((outer, inputs)))) => {
                    arguments
                        .extend(inputs.iter().copied().chain(own.local_indices(module).map(|id| scope.rename(id))));
                    Some(Recipe { root: outer.root, links: [outer.links.as_slice(), &own.links].concat() })
                }
                Some((own, None)) if own.is_needed(module) => {
                    arguments.extend(own.inputs(module).map(|id| scope.rename(id)));
                    Some(own.clone())
                }
                _ => {
                    arguments.push(scope.rename(call.id(position)));
                    None
                }
            });
        }
        let callee = self.instance(Instance { function: call.id(3), entry, recipes });
        let head = [call.id(1), scope.rename(call.id(2)), callee];
        output.push(call, Op::FunctionCall, head.into_iter().chain(arguments).map(|id| id.0));
    }
}
