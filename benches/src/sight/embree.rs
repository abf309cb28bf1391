//! Embree 3, loaded at run time, so that nothing needs it to build.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use libloading::{Error, Library};

use super::level::Point;
use super::rays::{BETWEEN_CENTRES, Caster, Offsets, to_corners};

// The values of Embree's own enumerations.
const GEOMETRY_TYPE_TRIANGLE: u32 = 0;
const BUFFER_TYPE_INDEX: u32 = 0;
const BUFFER_TYPE_VERTEX: u32 = 1;
const FORMAT_UINT3: u32 = 0x5003;
const FORMAT_FLOAT3: u32 = 0x9003;
const BUILD_QUALITY_HIGH: u32 = 2;

type Handle = *mut c_void;
type NewBuffer = unsafe extern "C" fn(Handle, u32, u32, u32, usize, usize) -> *mut c_void;
type OneOccluded = unsafe extern "C" fn(Handle, *mut Context, *mut Rays<1>);
type PacketOccluded<const N: usize> =
    unsafe extern "C" fn(*const Valid, Handle, *mut Context, *mut Rays<N>);

/// `RTCIntersectContext`.
#[repr(C)]
struct Context {
    is_coherent: u32,
    filter: *const c_void,
    instance: u32,
    min_width: f32,
}

/// `RTCRay`, `RTCRay4` and so on.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Rays<const N: usize> {
    origins: [[f32; N]; 3],
    near: [f32; N],
    directions: [[f32; N]; 3],
    time: [f32; N],
    /// Embree makes it negative for a ray that is blocked.
    far: [f32; N],
    mask: [u32; N],
    id: [u32; N],
    flags: [u32; N],
}

#[repr(C, align(64))]
struct Valid([i32; 16]);

impl<const N: usize> Rays<N> {
    /// As they would be between two who stand at the origin.
    fn new(offsets: &[Offsets; N]) -> Self {
        Self {
            origins: [0, 1, 2].map(|axis| offsets.map(|[from, _]| from[axis])),
            near: [0.0; N],
            directions: [0, 1, 2].map(|axis| offsets.map(|[from, to]| to[axis] - from[axis])),
            time: [0.0; N],
            far: [1.0; N],
            mask: [u32::MAX; N],
            id: [0; N],
            flags: [0; N],
        }
    }

    #[inline]
    fn between(mut self, viewer: Point, seen: Point) -> Self {
        for axis in 0..3 {
            for lane in 0..N {
                self.origins[axis][lane] += viewer[axis];
                self.directions[axis][lane] += seen[axis] - viewer[axis];
            }
        }
        self
    }

    fn is_any_clear(&self) -> bool {
        self.far.iter().any(|&far| far >= 0.0)
    }
}

/// One level in Embree. It is never freed, since Embree's threads would outlive their library.
pub struct Embree {
    scene: Handle,
    library: Library,
}

impl Embree {
    /// A caster for each width of packet, with Embree's hint for coherent rays and without.
    pub fn variants(triangles: &[[Point; 3]]) -> Result<Vec<Box<dyn Caster>>, Error> {
        let embree = &*Box::leak(Box::new(Self::new(triangles)?));
        let mut variants: Vec<Box<dyn Caster>> = Vec::new();
        for is_coherent in [false, true] {
            variants.push(Box::new(Packets::<4>::new(embree, is_coherent)?));
            variants.push(Box::new(Packets::<8>::new(embree, is_coherent)?));
            variants.push(Box::new(Packets::<16>::new(embree, is_coherent)?));
        }
        Ok(variants)
    }

    fn new(triangles: &[[Point; 3]]) -> Result<Self, Error> {
        let len = triangles.len();
        // SAFETY: Each function is given the type that Embree 3 declares for it, and each buffer is
        // filled to just the size that was asked for.
        unsafe {
            let library = Library::new("libembree3.so.3")?;
            let call = |name: &str| library.get::<unsafe extern "C" fn(Handle)>(name);
            let make = |name: &str| library.get::<unsafe extern "C" fn(Handle) -> Handle>(name);
            let new_geometry =
                library.get::<unsafe extern "C" fn(Handle, u32) -> Handle>("rtcNewGeometry")?;
            let new_buffer = library.get::<NewBuffer>("rtcSetNewGeometryBuffer")?;
            let attach =
                library.get::<unsafe extern "C" fn(Handle, Handle) -> u32>("rtcAttachGeometry")?;
            let set_quality =
                library.get::<unsafe extern "C" fn(Handle, u32)>("rtcSetSceneBuildQuality")?;

            let device = make("rtcNewDevice")?(null_mut());
            let scene = make("rtcNewScene")?(device);
            let geometry = new_geometry(device, GEOMETRY_TYPE_TRIANGLE);
            let vertices = new_buffer(geometry, BUFFER_TYPE_VERTEX, 0, FORMAT_FLOAT3, 12, 3 * len);
            vertices.cast::<[Point; 3]>().copy_from(triangles.as_ptr(), len);
            let indexes = new_buffer(geometry, BUFFER_TYPE_INDEX, 0, FORMAT_UINT3, 12, len);
            for index in 0..3 * len {
                indexes.cast::<u32>().add(index).write(index as u32);
            }
            call("rtcCommitGeometry")?(geometry);
            attach(scene, geometry);
            set_quality(scene, BUILD_QUALITY_HIGH);
            call("rtcCommitScene")?(scene);
            Ok(Self { scene, library })
        }
    }
}

struct Packets<const N: usize> {
    embree: &'static Embree,
    is_coherent: bool,
    one_occluded: OneOccluded,
    packet_occluded: PacketOccluded<N>,
    between_centres: Rays<1>,
    to_corners: Vec<Rays<N>>,
}

impl<const N: usize> Packets<N> {
    fn new(embree: &'static Embree, is_coherent: bool) -> Result<Self, Error> {
        // SAFETY: These are the types that Embree 3 declares, and the library outlives the pointers.
        let (one_occluded, packet_occluded) = unsafe {
            (*embree.library.get("rtcOccluded1")?, *embree.library.get(format!("rtcOccluded{N}"))?)
        };
        let between_centres = Rays::new(&[BETWEEN_CENTRES]);
        let to_corners = to_corners().as_chunks().0.iter().map(Rays::new).collect();
        Ok(Self { embree, is_coherent, one_occluded, packet_occluded, between_centres, to_corners })
    }
}

impl<const N: usize> Caster for Packets<N> {
    fn name(&self) -> String {
        let hint = if self.is_coherent { "coherent " } else { "" };
        format!("Embree in {hint}packets of {N}")
    }

    fn sees(&self, viewer: Point, seen: Point) -> bool {
        let is_coherent = self.is_coherent.into();
        let mut context =
            Context { is_coherent, filter: null(), instance: u32::MAX, min_width: 0.0 };
        let mut ray = self.between_centres.between(viewer, seen);
        // SAFETY: The scene is committed, and the ray is aligned and laid out as Embree requires.
        unsafe { (self.one_occluded)(self.embree.scene, &mut context, &mut ray) };
        if ray.is_any_clear() {
            return true;
        }
        self.to_corners.iter().any(|packet| {
            let mut rays = packet.between(viewer, seen);
            let valid = Valid([-1; 16]);
            // SAFETY: As above, and `valid` has at least `N` lanes.
            unsafe { (self.packet_occluded)(&valid, self.embree.scene, &mut context, &mut rays) };
            rays.is_any_clear()
        })
    }
}
