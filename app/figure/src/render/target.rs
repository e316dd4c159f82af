//! A texture for the window to paint.

use glam::UVec2;

use super::gpu::Gpu;

/// Premultiplied sRGB in `Rgba8Unorm`.
#[derive(Default)]
pub struct Target(Option<wgpu::TextureView>);

impl Target {
    /// The texture, which is a new one if the size is.
    pub fn sized(&mut self, gpu: &Gpu, size: UVec2) -> &wgpu::Texture {
        use wgpu::TextureUsages as Usages;
        let size = wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
        self.0.take_if(|view| view.texture().size() != size);
        let made = || {
            let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
                label: Some("picture"),
                size,
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format: wgpu::TextureFormat::Rgba8Unorm,
                usage: Usages::TEXTURE_BINDING | Usages::COPY_DST | Usages::COPY_SRC,
                view_formats: &[],
            });
            texture.create_view(&Default::default())
        };
        self.0.get_or_insert_with(made).texture()
    }

    pub fn view(&self) -> Option<&wgpu::TextureView> {
        self.0.as_ref()
    }

    pub fn bytes(&self) -> u64 {
        let texels = |texture: &wgpu::Texture| u64::from(texture.width() * texture.height());
        self.view().map_or(0, |view| texels(view.texture()) * 4)
    }
}
