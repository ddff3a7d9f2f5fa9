//! Types, decoded on demand.

use spirv::{Op, StorageClass};

use crate::{Id, Inst, Module};

/// A type. The reader has made sure that one contains itself only through a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "variants and fields carry the specification's names")]
pub enum Type<'m> {
    Void,
    Bool,
    Int {
        width: u32,
        signed: bool,
    },
    /// `ieee` is false for encodings such as bfloat16.
    Float {
        width: u32,
        ieee: bool,
    },
    Vector {
        component: Id,
        count: u32,
    },
    Matrix {
        column: Id,
        count: u32,
    },
    /// `length` is a constant, perhaps a specialization constant.
    Array {
        element: Id,
        length: Id,
    },
    RuntimeArray {
        element: Id,
    },
    Struct {
        members: &'m [Id],
    },
    /// An untyped pointer has no `pointee`.
    Pointer {
        class: StorageClass,
        pointee: Option<Id>,
    },
    CooperativeMatrix {
        component: Id,
    },
    /// A vector whose `count` is a constant, as cooperative vectors have.
    LongVector {
        component: Id,
        count: Id,
    },
    /// What a descriptor other than a buffer holds: an image, sampler, acceleration structure or tensor.
    Handle,
    /// Any other type, or an id that is no type.
    Other,
}

impl Module {
    /// The type that an id names.
    #[inline]
    pub fn ty(&self, id: Id) -> Type<'_> {
        let Some((inst, op)) = self.definition(id).and_then(|inst| Some((inst, inst.op()?))) else {
            return Type::Other;
        };
        match op {
            Op::TypeVoid => Type::Void,
            Op::TypeBool => Type::Bool,
            Op::TypeInt if (1..=64).contains(&inst.word(2)) => {
                Type::Int { width: inst.word(2), signed: inst.word(3) != 0 }
            }
            Op::TypeFloat if (1..=64).contains(&inst.word(2)) => {
                Type::Float { width: inst.word(2), ieee: inst.words.len() == 3 }
            }
            Op::TypeVector if (2..=1024).contains(&inst.word(3)) => {
                Type::Vector { component: inst.id(2), count: inst.word(3) }
            }
            Op::TypeMatrix if (2..=4).contains(&inst.word(3)) => {
                Type::Matrix { column: inst.id(2), count: inst.word(3) }
            }
            Op::TypeArray => Type::Array { element: inst.id(2), length: inst.id(3) },
            Op::TypeRuntimeArray => Type::RuntimeArray { element: inst.id(2) },
            Op::TypeStruct => Type::Struct { members: inst.ids_from(2) },
            Op::TypePointer | Op::TypeUntypedPointerKHR => match StorageClass::from_u32(inst.word(2)) {
                Some(class) => Type::Pointer { class, pointee: (op == Op::TypePointer).then(|| inst.id(3)) },
                None => Type::Other,
            },
            Op::TypeCooperativeMatrixKHR => Type::CooperativeMatrix { component: inst.id(2) },
            Op::TypeVectorIdEXT => Type::LongVector { component: inst.id(2), count: inst.id(3) },
            Op::TypeImage
            | Op::TypeSampler
            | Op::TypeSampledImage
            | Op::TypeAccelerationStructureKHR
            | Op::TypeTensorARM => Type::Handle,
            _ => Type::Other,
        }
    }

    /// The id of a value's type.
    #[inline]
    pub fn type_of(&self, value: Id) -> Option<Id> {
        self.definition(value)?.result_type()
    }

    /// The type of a value.
    #[inline]
    pub fn value_type(&self, value: Id) -> Type<'_> {
        self.type_of(value).map_or(Type::Other, |ty| self.ty(ty))
    }

    /// The type that a pointer value points to.
    #[inline]
    pub fn pointee(&self, pointer: Id) -> Option<Id> {
        self.definition(self.type_of(pointer)?).filter(|ty| ty.is(Op::TypePointer)).map(|ty| ty.id(3))
    }

    /// The storage class of a pointer type.
    #[inline(always)]
    pub fn storage_class(&self, ty: Id) -> Option<StorageClass> {
        let inst = self.definition(ty).filter(|inst| inst.is(Op::TypePointer) || inst.is(Op::TypeUntypedPointerKHR))?;
        StorageClass::from_u32(inst.word(2))
    }

    /// The type that a pointer value points to, or that an untyped variable was declared with.
    pub fn data_type(&self, pointer: Id) -> Option<Id> {
        let declared = || self.definition(pointer).filter(|inst| inst.is(Op::UntypedVariableKHR))?.ids_from(4).first();
        self.pointee(pointer).or_else(|| declared().copied())
    }

    /// Whether a type is an array, of a fixed length or not.
    #[inline]
    pub fn is_array(&self, ty: Id) -> bool {
        self.element(ty).is_some()
    }

    /// The element of an array type.
    #[inline]
    pub fn element(&self, ty: Id) -> Option<Id> {
        self.definition(ty)
            .filter(|inst| inst.is(Op::TypeArray) || inst.is(Op::TypeRuntimeArray))
            .map(|inst| inst.id(2))
    }

    /// What is left of a type inside all its arrays.
    #[inline]
    pub fn innermost(&self, mut ty: Id) -> Id {
        while let Some(element) = self.element(ty) {
            ty = element;
        }
        ty
    }

    /// The members of a structure type. Any other type has none.
    #[inline]
    pub fn members(&self, ty: Id) -> &[Id] {
        self.definition(ty).filter(|inst| inst.is(Op::TypeStruct)).map_or(&[], |inst| inst.ids_from(2))
    }

    /// How many arrays of descriptors a variable nests. Anything else has none.
    pub fn descriptor_arrays(&self, variable: Id) -> usize {
        use StorageClass::{StorageBuffer, Uniform, UniformConstant};
        let is_variable = self.definition(variable).is_some_and(Inst::is_variable);
        if !is_variable
            || !matches!(
                self.value_type(variable),
                Type::Pointer { class: Uniform | StorageBuffer | UniformConstant, .. }
            )
        {
            return 0;
        }
        std::iter::successors(self.data_type(variable), |&ty| self.element(ty)).skip(1).count()
    }

    /// A scalar type or a vector's component type, with the number of components.
    pub fn components(&self, ty: Id) -> (Id, u32) {
        match self.ty(ty) {
            Type::Vector { component, count } => (component, count),
            _ => (ty, 1),
        }
    }

    /// The width of an integer type, or of the components of an integer vector.
    pub fn int_width(&self, ty: Id) -> Option<u32> {
        match self.ty(self.components(ty).0) {
            Type::Int { width, .. } => Some(width),
            _ => None,
        }
    }
}
