//! Reflection and static rules for SPIR-V modules.
