//! A bindless renderer that writes `mosaic.png`.
//!
//! The planted fault is the host's: the plan numbers its glazes from 1, and the texture array from 0. So each tile
//! gets its neighbour's glaze, and those of the last glaze read past the array. `--fixed` converts the numbers.

use std::fs::File;

use anyhow::Result;
use shadersan_examples::{entry, is_fixed, source};
use shadersan_test::Shader;
use shadersan_test::host::{Binding, Gpu, Graphics, Image, Needs, Shape, vk};

const PLAN: [&str; 8] =
    ["11122111", "11233211", "12344321", "23411432", "23411432", "12344321", "11233211", "11122111"];
const GLAZES: [[u8; 3]; 4] = [[30, 70, 150], [40, 160, 170], [235, 225, 200], [220, 130, 40]];
const GLAZE_SIZE: u32 = 16;
const PICTURE_SIZE: u32 = 256;
const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

fn main() -> Result<()> {
    let first = if is_fixed()? { b'1' } else { b'0' };
    let tiles: Vec<_> = PLAN.concat().bytes().map(|digit| u32::from(digit - first)).collect();
    let bindless = vk::PhysicalDeviceVulkan12Features::default()
        .runtime_descriptor_array(true)
        .shader_sampled_image_array_non_uniform_indexing(true);
    let needs = Needs::vulkan(2).core(|it| it.shader_sampled_image_array_dynamic_indexing(true)).features(bindless);
    let pixels = render(&needs.entry(entry()?).try_gpu()?, &tiles)?;

    let mut encoder = png::Encoder::new(File::create("mosaic.png")?, PICTURE_SIZE, PICTURE_SIZE);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect::<Vec<_>>())?;
    writer.finish()?;
    println!("wrote {} tiles to mosaic.png", tiles.len());
    Ok(())
}

fn render(gpu: &Gpu, tiles: &[u32]) -> Result<Vec<[u8; 4]>> {
    let (name, text) = source!("mosaic.wgsl");
    let shader = Shader::text(name, text);
    let stages = [&shader.code(vk::ShaderStageFlags::VERTEX)?, &shader.code(vk::ShaderStageFlags::FRAGMENT)?];
    let (buffer, sampler, glazes) = (gpu.buffer(tiles), gpu.sampler(), GLAZES.map(|colour| glaze(gpu, colour)));
    let bindings = [buffer.storage(), Binding::sampler(*sampler), Binding::array(glazes.iter().map(Image::sampled))];

    let target = gpu.target(Shape { format: FORMAT, ..Shape::flat(PICTURE_SIZE, PICTURE_SIZE) });
    let graphics = Graphics { topology: vk::PrimitiveTopology::TRIANGLE_STRIP, ..Graphics::new(&stages) };
    let program = target.program(&graphics, &bindings);
    target.render(|commands| {
        program.bind(commands);
        // SAFETY: the pipeline and its set are bound, inside the target's pass.
        unsafe { gpu.cmd_draw(commands, 4, tiles.len() as u32, 0, 0) };
    });
    Ok(target.color.read(0))
}

/// A colour with a darker diamond on it.
fn glaze(gpu: &Gpu, [red, green, blue]: [u8; 3]) -> Image<'_> {
    let texel = |at: u32| {
        let [x, y] = [at % GLAZE_SIZE, at / GLAZE_SIZE].map(|it| (2 * it + 1).abs_diff(GLAZE_SIZE));
        let shade = |channel: u8| if x + y < GLAZE_SIZE - 4 { channel / 4 * 3 } else { channel };
        [shade(red), shade(green), shade(blue), u8::MAX]
    };
    let image =
        gpu.image(Shape { format: FORMAT, usage: vk::ImageUsageFlags::SAMPLED, ..Shape::flat(GLAZE_SIZE, GLAZE_SIZE) });
    image.write(0, &(0..GLAZE_SIZE * GLAZE_SIZE).map(texel).collect::<Vec<_>>());
    image
}
