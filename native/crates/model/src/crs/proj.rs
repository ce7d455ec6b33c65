//! PROJ's C interface, made safe.
//!
//! A context and its objects serve one thread at a time. They are lent from pools and not kept in
//! thread-locals, whose destructors could run after PROJ's own while the process exits.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{NonNull, null, null_mut};

use geo::Coord;
use parking_lot::Mutex;
use proj_sys::*;

use super::no_files::NO_FILES;

/// A result, or PROJ's reason.
pub(super) type Outcome<T> = Result<T, String>;

const ONE_LINE: [*const c_char; 2] = [c"MULTILINE=NO".as_ptr(), null()];

pub(super) fn with_context<T>(work: impl FnOnce(&Context) -> T) -> T {
    static IDLE: Mutex<Vec<Context>> = Mutex::new(Vec::new());
    let idle = IDLE.lock().pop();
    let context = idle.unwrap_or_else(Context::new);
    let result = work(&context);
    IDLE.lock().push(context);
    result
}

pub(super) struct Context {
    raw: *mut PJ_CONTEXT,
    /// Boxed, because PROJ holds its address.
    last_error: Box<RefCell<String>>,
}

// SAFETY: PROJ ties a context to no thread, and `Context` is not `Sync`.
unsafe impl Send for Context {}

unsafe extern "C" fn record_error(target: *mut c_void, _level: c_int, message: *const c_char) {
    // SAFETY: `target` is the `last_error` of the calling context, and `message` is a C string.
    let (target, message) = unsafe { (&*target.cast::<RefCell<String>>(), text(message)) };
    if let (Ok(mut target), Some(message)) = (target.try_borrow_mut(), message) {
        *target = message;
    }
}

/// # Safety
/// `pointer` is null or a C string.
unsafe fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: as the caller promises.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

impl Context {
    pub fn new() -> Self {
        let last_error = Box::<RefCell<String>>::default();
        // SAFETY: the context is new, the strings are static, and `last_error` is dropped after the context.
        let raw = unsafe {
            let raw = proj_context_create();
            assert!(!raw.is_null(), "PROJ could not allocate a context");
            proj_log_func(raw, std::ptr::from_ref(&*last_error).cast_mut().cast(), Some(record_error));
            proj_log_level(raw, PJ_LOG_LEVEL_PJ_LOG_ERROR);
            proj_context_set_fileapi(raw, &NO_FILES, null_mut());
            proj_context_set_enable_network(raw, 0);
            // PROJ would prefer any proj.db on disk, which may be of another version.
            proj_context_set_database_path(raw, c"__embedded_proj_db__".as_ptr(), null(), null());
            raw
        };
        Self { raw, last_error }
    }

    pub fn create(&self, definition: &str) -> Outcome<Object<'_>> {
        if definition.trim_start().starts_with('{') {
            // PROJ follows nested JSON by recursion, with no limit; serde_json has one.
            serde_json::from_str::<serde_json::Value>(definition).map_err(|error| error.to_string())?;
        }
        let definition = CString::new(definition.trim()).map_err(|_| "it holds a NUL character")?;
        // SAFETY: the context is live and the definition is a C string.
        let object = self.own(unsafe { proj_create(self.raw, definition.as_ptr()) }).ok_or_else(|| self.reason())?;
        // SAFETY: the object is live.
        if unsafe { proj_is_crs(object.raw()) } == 0 { Err("it defines something else".to_owned()) } else { Ok(object) }
    }

    fn own(&self, raw: *mut PJ) -> Option<Object<'_>> {
        NonNull::new(raw).map(|raw| Object { raw, context: self })
    }

    /// # Safety
    /// `list` is null or a list of this context's that nothing else uses. It is destroyed.
    unsafe fn own_all(&self, list: *mut PJ_OBJ_LIST) -> Vec<Object<'_>> {
        if list.is_null() {
            return Vec::new();
        }
        // SAFETY: as the caller promises, and the list is read within its count.
        unsafe {
            let all =
                (0..proj_list_get_count(list)).filter_map(|i| self.own(proj_list_get(self.raw, list, i))).collect();
            proj_list_destroy(list);
            all
        }
    }

    fn reason(&self) -> String {
        self.stated_reason().unwrap_or_else(|| "PROJ gives no reason".to_owned())
    }

    fn stated_reason(&self) -> Option<String> {
        let message = self.last_error.take();
        // PROJ starts a message with the name of its C function.
        match message.split_once(": ") {
            Some((function, rest)) if function.starts_with("proj_") => Some(rest.to_owned()),
            _ => (!message.is_empty()).then_some(message),
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: objects borrow their context, and an `Operation` destroys its own first, so none is left.
        unsafe { proj_context_destroy(self.raw) };
    }
}

/// Axes in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ellipsoid {
    pub semi_major: f64,
    pub semi_minor: f64,
}

/// A CRS, or a part of one.
pub(super) struct Object<'c> {
    raw: NonNull<PJ>,
    context: &'c Context,
}

impl<'c> Object<'c> {
    fn raw(&self) -> *mut PJ {
        self.raw.as_ptr()
    }

    fn part(&self, get: unsafe extern "C" fn(*mut PJ_CONTEXT, *const PJ) -> *mut PJ) -> Option<Object<'c>> {
        // SAFETY: both are live. Each getter returns a new object, or null for an object of the wrong kind.
        self.context.own(unsafe { get(self.context.raw, self.raw()) })
    }

    fn kind(&self) -> PJ_TYPE {
        // SAFETY: the object is live.
        unsafe { proj_get_type(self.raw()) }
    }

    pub fn name(&self) -> String {
        // SAFETY: the object is live, and owns the string.
        unsafe { text(proj_get_name(self.raw())) }.unwrap_or_default()
    }

    pub fn code(&self) -> Option<String> {
        // SAFETY: the object is live, and owns the strings.
        let (authority, code) =
            unsafe { (text(proj_get_id_auth_name(self.raw(), 0))?, text(proj_get_id_code(self.raw(), 0))?) };
        Some(format!("{authority}:{code}").to_ascii_uppercase())
    }

    /// The CRS beneath a `TOWGS84` clause.
    pub fn unbound(&self) -> Option<Object<'c>> {
        if self.kind() == PJ_TYPE_PJ_TYPE_BOUND_CRS { self.part(proj_get_source_crs) } else { None }
    }

    /// The PROJJSON of this CRS or of its horizontal part, whichever has a `TOWGS84` clause.
    pub fn bound(&self) -> Option<String> {
        if self.kind() == PJ_TYPE_PJ_TYPE_BOUND_CRS { self.projjson().ok() } else { self.part_of_compound(0)?.bound() }
    }

    fn part_of_compound(&self, place: c_int) -> Option<Object<'c>> {
        // SAFETY: both are live.
        let part = || self.context.own(unsafe { proj_crs_get_sub_crs(self.context.raw, self.raw(), place) });
        (self.kind() == PJ_TYPE_PJ_TYPE_COMPOUND_CRS).then(part)?
    }

    /// The CRS of x and y, if that is only a part of this one.
    pub fn horizontal(&self) -> Option<Object<'c>> {
        let part = self.part_of_compound(0).or_else(|| self.unbound())?;
        part.horizontal().or(Some(part))
    }

    pub fn geodetic(&self) -> Option<Object<'c>> {
        self.part(proj_crs_get_geodetic_crs)
    }

    pub fn has_angular_axes(&self) -> bool {
        self.part(proj_crs_get_coordinate_system).is_some_and(|system| {
            // SAFETY: both are live.
            let kind = unsafe { proj_cs_get_type(self.context.raw, system.raw()) };
            kind == PJ_COORDINATE_SYSTEM_TYPE_PJ_CS_TYPE_ELLIPSOIDAL
                || kind == PJ_COORDINATE_SYSTEM_TYPE_PJ_CS_TYPE_SPHERICAL
        })
    }

    /// In metres or radians, of the axis at this place.
    pub fn unit(&self, axis: c_int) -> Option<f64> {
        let system = self.part(proj_crs_get_coordinate_system)?;
        let (context, mut factor, skip) = (self.context.raw, 0.0, null_mut());
        // SAFETY: both are live, and PROJ skips null outputs and refuses an axis that is not there.
        let found = unsafe {
            proj_cs_get_axis_info(context, system.raw(), axis, skip, skip, skip, &mut factor, skip, skip, skip)
        };
        (found != 0 && factor > 0.0).then_some(factor)
    }

    pub fn height_unit(&self) -> Option<f64> {
        match (self.part_of_compound(1), self.unbound()) {
            (Some(vertical), _) => vertical.unbound().unwrap_or(vertical).unit(0),
            (None, Some(unbound)) => unbound.height_unit(),
            (None, None) => self.unit(2),
        }
    }

    pub fn ellipsoid(&self) -> Option<Ellipsoid> {
        let ellipsoid = self.part(proj_get_ellipsoid)?;
        let (mut semi_major, mut semi_minor) = (0.0, 0.0);
        // SAFETY: both are live, and PROJ skips null outputs.
        let found = unsafe {
            proj_ellipsoid_get_parameters(
                self.context.raw,
                ellipsoid.raw(),
                &mut semi_major,
                &mut semi_minor,
                null_mut(),
                null_mut(),
            )
        };
        (found != 0).then_some(Ellipsoid { semi_major, semi_minor })
    }

    fn east_first(&self) -> Option<Object<'c>> {
        self.part(proj_normalize_for_visualization)
    }

    /// Compares definitions, whatever their names and the order of their axes.
    pub fn is_equivalent(&self, other: &Object<'c>) -> bool {
        let (one_ordered, other_ordered) = (self.east_first(), other.east_first());
        let (one, other) = (one_ordered.as_ref().unwrap_or(self), other_ordered.as_ref().unwrap_or(other));
        let criterion = PJ_COMPARISON_CRITERION_PJ_COMP_EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS;
        // SAFETY: all three are live.
        unsafe { proj_is_equivalent_to_with_ctx(self.context.raw, one.raw(), other.raw(), criterion) != 0 }
    }

    /// The EPSG code of an equivalent CRS.
    pub fn identify(&self) -> Option<u32> {
        // SAFETY: the context and the object are live, and the list is new.
        let candidates = unsafe {
            self.context.own_all(proj_identify(self.context.raw, self.raw(), c"EPSG".as_ptr(), null(), null_mut()))
        };
        candidates.iter().find(|candidate| self.is_equivalent(candidate))?.code()?.strip_prefix("EPSG:")?.parse().ok()
    }

    /// PROJ chooses among datum shifts by their areas, and gives up if a map shows none of those, as a satellite over
    /// Africa sees nothing of Australia.
    fn best_way_to(&self, target: &Object<'c>) -> Option<Object<'c>> {
        let context = self.context.raw;
        let overlap = PROJ_SPATIAL_CRITERION_PROJ_SPATIAL_CRITERION_PARTIAL_INTERSECTION;
        let without_grids = PROJ_GRID_AVAILABILITY_USE_PROJ_GRID_AVAILABILITY_DISCARD_OPERATION_IF_MISSING_GRID;
        // SAFETY: all three are live, the factory is destroyed once after its last use, and the list is new.
        unsafe {
            let factory = NonNull::new(proj_create_operation_factory_context(context, null()))?.as_ptr();
            proj_operation_factory_context_set_spatial_criterion(context, factory, overlap);
            proj_operation_factory_context_set_grid_availability_use(context, factory, without_grids);
            let list = proj_create_operations(context, self.raw(), target.raw(), factory);
            proj_operation_factory_context_destroy(factory);
            self.context.own_all(list).into_iter().next()
        }
    }

    pub fn projjson(&self) -> Outcome<String> {
        // SAFETY: both are live, the options end with null, and the object owns the string.
        unsafe { text(proj_as_projjson(self.context.raw, self.raw(), ONE_LINE.as_ptr())) }
            .ok_or_else(|| self.context.reason())
    }

    pub fn wkt(&self, dialect: PJ_WKT_TYPE) -> Outcome<String> {
        // SAFETY: both are live, the options end with null, and the object owns the string.
        unsafe { text(proj_as_wkt(self.context.raw, self.raw(), dialect, ONE_LINE.as_ptr())) }
            .ok_or_else(|| self.context.reason())
    }

    pub fn proj_string(&self) -> Outcome<String> {
        // SAFETY: both are live, and the object owns the string.
        unsafe { text(proj_as_proj_string(self.context.raw, self.raw(), PJ_PROJ_STRING_TYPE_PJ_PROJ_4, null())) }
            .ok_or_else(|| self.context.reason())
    }
}

impl Drop for Object<'_> {
    fn drop(&mut self) {
        // SAFETY: we own the object, and its context outlives it.
        unsafe { proj_destroy(self.raw()) };
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    Forward,
    Back,
}

/// A coordinate operation with a context of its own, so that it can move between threads.
pub(super) struct Operation {
    raw: *mut PJ,
    context: Context,
}

// SAFETY: the operation moves together with the only context that it refers to, and is not `Sync`.
unsafe impl Send for Operation {}

impl Operation {
    /// `ends` makes the source and the target CRS.
    pub fn new<E>(
        ends: impl for<'c> FnOnce(&'c Context) -> Result<[Object<'c>; 2], E>,
        refuse: impl FnOnce(Option<String>) -> E,
    ) -> Result<Self, E> {
        let context = Context::new();
        let raw = {
            let [source, target] = ends(&context)?;
            // SAFETY: the context and both objects are live; the area and the options may be null.
            let raw =
                unsafe { proj_create_crs_to_crs_from_pj(context.raw, source.raw(), target.raw(), null_mut(), null()) };
            let operation = context.own(raw).or_else(|| source.best_way_to(&target));
            let operation = operation.and_then(|operation| operation.east_first());
            std::mem::ManuallyDrop::new(operation.ok_or_else(|| refuse(context.stated_reason()))?).raw()
        };
        // SAFETY: the context is live. Wording an error for each point outside the domain would only cost time.
        unsafe { proj_log_level(context.raw, PJ_LOG_LEVEL_PJ_LOG_NONE) };
        Ok(Self { raw, context })
    }

    pub fn is_one_formula(&mut self) -> bool {
        // SAFETY: both are live. A set of alternative operations has no type.
        unsafe {
            proj_get_type(self.raw) != PJ_TYPE_PJ_TYPE_UNKNOWN
                && proj_coordoperation_get_grid_used_count(self.context.raw, self.raw) == 0
        }
    }

    pub fn transform(&mut self, coords: &mut [Coord], way: Way) {
        let direction = if way == Way::Forward { PJ_DIRECTION_PJ_FWD } else { PJ_DIRECTION_PJ_INV };
        let (first, stride, count, none) = (coords.as_mut_ptr(), size_of::<Coord>(), coords.len(), null_mut());
        if count > 0 {
            // SAFETY: each field repeats `count` times at the stride of a `Coord`, all borrowed mutably.
            // PROJ skips the absent z and time.
            unsafe {
                let (x, y) = (&raw mut (*first).x, &raw mut (*first).y);
                proj_errno_reset(self.raw);
                proj_trans_generic(self.raw, direction, x, stride, count, y, stride, count, none, 0, 0, none, 0, 0);
            }
        }
    }

    pub fn transform_bounds(&mut self, [west, south, east, north]: [f64; 4]) -> Option<[f64; 4]> {
        const POINTS_PER_EDGE: c_int = 21;
        let mut bounds = [0.0; 4];
        let [to_west, to_south, to_east, to_north] = &mut bounds;
        let (context, forward) = (self.context.raw, PJ_DIRECTION_PJ_FWD);
        // SAFETY: both are live, and the outputs are four distinct values.
        let done = unsafe {
            proj_errno_reset(self.raw);
            proj_trans_bounds(
                context,
                self.raw,
                forward,
                west,
                south,
                east,
                north,
                to_west,
                to_south,
                to_east,
                to_north,
                POINTS_PER_EDGE,
            )
        };
        (done != 0 && bounds.iter().all(|value| value.is_finite())).then_some(bounds)
    }
}

impl Drop for Operation {
    fn drop(&mut self) {
        // SAFETY: we own the operation, and its context is dropped after this.
        unsafe { proj_destroy(self.raw) };
    }
}
