//! The forms in which a pipeline or a shader object is made.
//!
//! The program holds one handle. Where no one form is right for all that the program may do with it, twins are made
//! beside it, and the form that fits is linked or bound in its place.

use ash::vk::Handle;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Form {
    /// The one whose handle the program holds.
    #[default]
    Own,
    /// With early fragment tests, which are right only while no [`Hazards`] are on.
    Early,
    /// With the program's own code, to run beside a shader that holds the slot.
    ///
    /// The *slot* is the eight push-constant bytes of the context's address. An unchecked shader *holds* it if it may
    /// read the program's values there. Then no shader of the same command can have a context.
    Plain,
}

/// The handle of each form.
#[derive(Clone, Copy, Default)]
pub(crate) struct Forms {
    own: u64,
    early: Option<u64>,
    plain: Option<u64>,
}

impl Forms {
    pub(crate) fn new<H: Handle>(own: H, early: Option<H>, plain: Option<H>) -> Self {
        Self { own: own.as_raw(), early: early.map(H::as_raw), plain: plain.map(H::as_raw) }
    }

    /// The own form stands in for a twin that was not needed.
    pub(crate) fn get<H: Handle>(&self, form: Form) -> H {
        let twin = match form {
            Form::Own => None,
            Form::Early => self.early,
            Form::Plain => self.plain,
        };
        H::from_raw(twin.unwrap_or(self.own))
    }

    pub(crate) fn twins<H: Handle>(self) -> impl Iterator<Item = H> {
        self.early.into_iter().chain(self.plain).map(H::from_raw)
    }
}

bitflags::bitflags! {
    /// The states under which early fragment tests may change what a draw does.
    #[derive(Clone, Copy, Default)]
    pub(crate) struct Hazards: u8 {
        const ALPHA_TO_COVERAGE = 1;
        /// The shader may sample the depth or stencil attachment, and would see its own write.
        const FEEDBACK_LOOP = 2;
    }
}

impl Hazards {
    pub(crate) fn when(self, is_on: bool) -> Self {
        if is_on { self } else { Self::empty() }
    }
}

/// What is known of the hazards when a shader is made.
#[derive(Clone, Copy, Default)]
pub(crate) struct Outlook {
    /// Those that are on for good.
    pub fixed: Hazards,
    /// Those that commands turn on and off.
    pub dynamic: Hazards,
    /// Those that are left to another library.
    pub undecided: Hazards,
}

impl Outlook {
    /// Whether a shader to which these hazards matter may always test early, never may, or needs both forms.
    pub(crate) fn allows_early_tests(self, hazards: Hazards) -> Option<bool> {
        let is_late = self.fixed.intersects(hazards);
        (is_late || !(self.dynamic | self.undecided).intersects(hazards)).then_some(!is_late)
    }
}
