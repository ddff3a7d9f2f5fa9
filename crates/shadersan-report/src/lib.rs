//! shadersan's findings, their formats and their settings.
