//! Looks up squares in a search tree that is linked by device addresses. It needs glslang on PATH.
//!
//! The planted fault is the host's: when the pool of nodes is full, they move to a larger buffer, but their links
//! still point into the old one. `--fixed` moves the links with them.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use shadersan_examples::{entry, is_fixed, source};
use shadersan_test::Shader;
use shadersan_test::host::{Buffer, Gpu, Needs, vk};

const KEYS: u32 = 100;
const WORKGROUP: u32 = 64;
const FIRST_CAPACITY: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Node {
    /// The addresses of the nodes with a lower and a higher key, or 0.
    children: [u64; 2],
    key: u32,
    value: u32,
}

/// The nodes, and the buffer that they are uploaded to. The first is the root.
struct Tree<'g> {
    nodes: Vec<Node>,
    pool: Buffer<'g>,
    gpu: &'g Gpu,
    moves_links: bool,
}

impl Tree<'_> {
    fn insert(&mut self, key: u32, value: u32) {
        if size_of_val(&self.nodes[..]) as u64 == self.pool.size {
            self.grow();
        }
        let address = self.pool.address() + size_of_val(&self.nodes[..]) as u64;
        // The parent of a new leaf is the later of the two nodes whose keys are next to its own.
        let numbered = || self.nodes.iter().enumerate();
        let below = numbered().filter(|(_, node)| node.key < key).max_by_key(|(_, node)| node.key);
        let above = numbered().filter(|(_, node)| node.key > key).min_by_key(|(_, node)| node.key);
        if let Some(parent) = below.into_iter().chain(above).map(|(number, _)| number).max() {
            let parent = &mut self.nodes[parent];
            parent.children[usize::from(key > parent.key)] = address;
        }
        self.nodes.push(Node { children: [0; 2], key, value });
    }

    fn grow(&mut self) {
        let larger = self.gpu.addressed_buffer(&vec![Node::zeroed(); 2 * self.nodes.len()]);
        if self.moves_links {
            let links = self.nodes.iter_mut().flat_map(|node| &mut node.children).filter(|link| **link != 0);
            links.for_each(|link| *link = *link - self.pool.address() + larger.address());
        }
        self.pool = larger;
    }
}

fn main() -> Result<()> {
    let moves_links = is_fixed()?;
    let addresses = vk::PhysicalDeviceVulkan12Features::default().buffer_device_address(true);
    let gpu = Needs::vulkan(2).features(addresses).entry(entry()?).try_gpu()?;
    let (name, text) = source!("lookup.comp");
    let shader = Shader::text(name, text).code(vk::ShaderStageFlags::COMPUTE)?;
    let results = gpu.buffer(&[u32::MAX; KEYS as usize]);

    let pool = gpu.addressed_buffer(&[Node::zeroed(); FIRST_CAPACITY]);
    let mut tree = Tree { nodes: Vec::new(), pool, gpu: &gpu, moves_links };
    // A step that shares no factor with the count gives every key once, in an order that keeps the tree shallow.
    (0..KEYS).map(|turn| (50 + turn * 37) % KEYS).for_each(|key| tree.insert(key, key * key));
    tree.pool.write(&tree.nodes);

    let program = gpu.compute_program(&shader, &[results.storage()]);
    program.dispatch(&[tree.pool.address()], [KEYS.div_ceil(WORKGROUP), 1, 1]);
    let found = (0..).zip(results.read::<u32>()).filter(|&(key, value)| value == key * key).count();
    println!("found {found} of {KEYS} keys");
    Ok(())
}
