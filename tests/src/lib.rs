//! The Vulkan host on which shadersan is tested.
