//! Small Vulkan programs with planted faults.
