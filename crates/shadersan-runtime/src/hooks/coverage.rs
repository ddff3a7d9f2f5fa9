//! Holds the hooks against the `vk.xml` that `SHADERSAN_VK_XML` names.
//!
//! Every command that can carry shader code, a push-constant range or push data, or that may launch shader work, must
//! be hooked under all its names, or come only with extensions that get a notice or are hidden.

use std::collections::{BTreeMap, BTreeSet};

use roxmltree::{Document, Node};

use crate::features::{HIDDEN, PASSED_OVER, UNSUPPORTED};
use crate::recording::BindPoint;

/// The verbs of the action commands that run no shader of the program's. Any other is taken to launch one.
const INERT_VERBS: [&str; 23] = [
    "Begin",
    "Blit",
    "Build",
    "Clear",
    "Control",
    "Convert",
    "Copy",
    "DebugMarker",
    "Decode",
    "Decompress",
    "Encode",
    "End",
    "Fill",
    "Insert",
    "NextSubpass",
    "OpticalFlow",
    "PipelineBarrier",
    "Reset",
    "Resolve",
    "Set",
    "UpdateBuffer",
    "WaitEvents",
    "Write",
];

/// The commands that meet the rules and need no hook, each with the reason.
const EXEMPT: [(&str, &str); 4] = [
    ("vkGetShaderModuleIdentifierEXT", "no identifier finds a pipeline"),
    ("vkGetShaderModuleCreateInfoIdentifierEXT", "no identifier finds a pipeline"),
    ("vkCmdDispatchDataGraphARM", "a data graph indexes nothing and has no push constants"),
    ("vkCmdBindDescriptorBufferEmbeddedSamplers2EXT", "its inline layout needs VK_NV_per_stage_descriptor_set"),
];

fn children<'a>(parent: Node<'a, 'a>, tag: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    parent.children().filter(move |it| it.has_tag_name(tag) && it.attribute("api") != Some("vulkansc"))
}

fn text<'a>(parent: Node<'a, 'a>, tag: &'a str) -> &'a str {
    children(parent, tag).next().and_then(|child| child.text()).unwrap_or_default()
}

/// The types that carry code or a range, themselves or through members and extensions.
fn carriers<'a>(root: Node<'a, 'a>) -> BTreeSet<&'a str> {
    let mut found = BTreeSet::from(["VkShaderModule", "VkPushConstantRange", "VkPipelineBinaryKHR"]);
    loop {
        let before = found.len();
        for ty in children(root, "types").flat_map(|all| children(all, "type")) {
            let carries = |member| found.contains(text(member, "type")) || text(member, "name") == "pCode";
            if children(ty, "member").any(carries) {
                found.extend(ty.attribute("name"));
                found.extend(ty.attribute("structextends").into_iter().flat_map(|all| all.split(',')));
            }
        }
        if found.len() == before {
            return found;
        }
    }
}

#[test]
fn every_way_to_shaders_is_hooked_or_noticed() {
    let Some(path) = std::env::var_os("SHADERSAN_VK_XML") else {
        assert!(std::env::var_os("CI").is_none(), "SHADERSAN_VK_XML is not set");
        return eprintln!("skipped: SHADERSAN_VK_XML is not set");
    };
    let xml = std::fs::read_to_string(path).unwrap();
    let document = Document::parse(&xml).unwrap();
    let root = document.root_element();
    let carriers = carriers(root);

    // Each command, and whether the program can reach it with no notice.
    let noticed: Vec<_> =
        UNSUPPORTED.iter().chain(&PASSED_OVER).chain([&HIDDEN]).map(|it| it.to_str().unwrap()).collect();
    let mut is_open = BTreeMap::<_, bool>::new();
    let extensions = children(root, "extensions").flat_map(|all| children(all, "extension"));
    for source in children(root, "feature").chain(extensions) {
        let apis = source.attribute("supported").or(source.attribute("api")).unwrap();
        for list in children(source, "require").filter(|_| apis.split(',').any(|api| api == "vulkan")) {
            let mut needs = source.attribute("name").into_iter().chain(list.attribute("depends"));
            let is_noticed = needs.any(|name| noticed.contains(&name))
                || source.attribute("depends").is_some_and(|all| all.split('+').any(|name| noticed.contains(&name)));
            for command in children(list, "command") {
                *is_open.entry(command.attribute("name").unwrap()).or_default() |= !is_noticed;
            }
        }
    }

    let commands: Vec<_> = children(root, "commands").flat_map(|all| children(all, "command")).collect();
    let is_hooked = |name| super::all().any(|hook| hook.names.contains(&name));
    let (mut needed, mut missing) = (0, Vec::new());
    for &command in &commands {
        let Some(name) = children(command, "proto").next().map(|proto| text(proto, "name")) else { continue };
        let verb = name.strip_prefix("vkCmd").unwrap_or_default();
        let is_action = command.attribute("tasks").is_some_and(|tasks| tasks.contains("action"));
        let matters = children(command, "param").any(|parameter| carriers.contains(text(parameter, "type")))
            || verb.starts_with("Push")
            || (is_action && !INERT_VERBS.iter().any(|inert| verb.starts_with(inert)));
        let aliases = commands.iter().filter(|it| it.attribute("alias") == Some(name));
        let names: Vec<_> = aliases.filter_map(|it| it.attribute("name")).chain([name]).collect();
        let is_exempt = EXEMPT.iter().any(|&(exempt, _)| exempt == name);
        assert!(!is_exempt || (matters && !is_hooked(name)), "{name} needs no exemption");
        if (matters && !is_exempt) || names.iter().any(|&it| is_hooked(it)) {
            needed += 1;
            let is_covered = |name| is_hooked(name) || BindPoint::of_command(name).is_some();
            missing.extend(names.into_iter().filter(|&name| is_open.get(name) == Some(&true) && !is_covered(name)));
        }
    }
    assert!(needed > 60, "only {needed} commands were found");
    assert_eq!(missing, [""; 0]);
}
