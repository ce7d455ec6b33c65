//! Record batches on their way to and from Arrow Java.

use std::sync::Arc;

use arrow::array::{Array, ArrayData, ArrayRef, RecordBatch, RecordBatchOptions, StructArray, make_array};
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow::compute::cast;
use arrow::datatypes::{DataType, FieldRef, Schema, SchemaRef};
use arrow::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow::ipc::convert::IpcSchemaEncoder;
use itertools::Itertools;
use sedonaj_model::{Error, PixelBuffer, Result};

/// Arrow Java imports nothing deeper.
const MOST_NESTING: usize = 64;
/// Arrow Java's allocations for each array that it imports, besides a validity bitmap.
const IMPORT_OVERHEAD_BYTES: usize = 256;

/// The same field without the encodings that Arrow Java lacks, or that would need a dictionary provider.
fn plain(field: &FieldRef, depth: usize) -> Result<FieldRef> {
    use DataType::*;
    if depth > MOST_NESTING {
        return Err(Error::query(format!("a result column is nested more than {MOST_NESTING} deep")));
    }
    let child = |field| plain(field, depth + 1);
    let retyped = |data_type| Arc::new(field.as_ref().clone().with_data_type(data_type));
    Ok(retyped(match field.data_type() {
        Dictionary(_, values) => return plain(&retyped(values.as_ref().clone()), depth),
        RunEndEncoded(_, values) => return plain(&retyped(values.data_type().clone()), depth),
        Decimal32(precision, scale) | Decimal64(precision, scale) => Decimal128(*precision, *scale),
        List(item) | ListView(item) => List(child(item)?),
        LargeList(item) | LargeListView(item) => LargeList(child(item)?),
        FixedSizeList(item, length) => FixedSizeList(child(item)?, *length),
        Map(entries, sorted) => Map(child(entries)?, *sorted),
        Struct(fields) => Struct(fields.iter().map(child).collect::<Result<_>>()?),
        _ => return Ok(field.clone()),
    }))
}

fn plain_schema(schema: &Schema) -> Result<Schema> {
    Ok(Schema::new(schema.fields().iter().map(|field| plain(field, 0)).collect::<Result<Vec<_>>>()?))
}

/// The flatbuffer of what [`for_java`] makes of batches with this schema.
pub fn schema_for_java(schema: &Schema) -> Result<Vec<u8>> {
    Ok(IpcSchemaEncoder::new().schema_to_fb(&plain_schema(schema)?).finished_data().to_vec())
}

pub fn for_java(batch: RecordBatch) -> Result<RecordBatch> {
    let schema = Arc::new(plain_schema(batch.schema_ref())?);
    let convert = |(column, field): (&ArrayRef, &FieldRef)| {
        let column =
            if column.data_type() == field.data_type() { column.clone() } else { cast(column, field.data_type())? };
        Ok(without_offsets(&column.to_data()).map_or(column, make_array))
    };
    let columns = batch.columns().iter().zip(schema.fields()).map(convert).collect::<Result<_>>()?;
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    Ok(RecordBatch::try_new_with_options(schema, columns, &options)?)
}

/// Arrow Java's import ignores `offset`, which arrow-rs uses for sliced booleans alone. `None` if there is none.
fn without_offsets(data: &ArrayData) -> Option<ArrayData> {
    let builder = if data.data_type() == &DataType::Boolean && data.offset() > 0 {
        let bits = data.buffers()[0].bit_slice(data.offset(), data.len());
        data.clone().into_builder().offset(0).buffers(vec![bits])
    } else {
        let changed = data.child_data().iter().map(without_offsets).collect_vec();
        changed.iter().any(Option::is_some).then_some(())?;
        let children = changed.into_iter().zip(data.child_data()).map(|(new, old)| new.unwrap_or_else(|| old.clone()));
        data.clone().into_builder().child_data(children.collect())
    };
    // SAFETY: the values are those of a valid array.
    Some(unsafe { builder.build_unchecked() })
}

/// The most that Arrow Java charges to an allocator for importing this batch.
pub fn import_bytes(batch: &RecordBatch) -> usize {
    fn bytes(data: &ArrayData) -> usize {
        let buffers: usize = data.buffers().iter().map(|buffer| buffer.len() + size_of::<i64>()).sum();
        let validity = data.len().div_ceil(8).next_power_of_two();
        IMPORT_OVERHEAD_BYTES + validity + buffers + data.child_data().iter().map(bytes).sum::<usize>()
    }
    batch.columns().iter().map(|column| bytes(&column.to_data())).sum()
}

/// Exports each column on its own, so that keeping one does not pin the others.
///
/// # Safety
/// Each of `arrays` is the address of an aligned `ArrowArray` that holds nothing.
pub unsafe fn export(batch: &RecordBatch, arrays: &[i64]) {
    for (column, &address) in batch.columns().iter().zip_eq(arrays) {
        // SAFETY: by this function's contract.
        unsafe { (address as *mut FFI_ArrowArray).write(FFI_ArrowArray::new(&column.to_data())) };
    }
}

/// # Safety
/// `schema` is the address of a live `ArrowSchema`.
pub unsafe fn schema_from_java(schema: i64) -> Result<SchemaRef> {
    // SAFETY: by this function's contract.
    Ok(Arc::new(Schema::try_from(unsafe { &*(schema as *const FFI_ArrowSchema) })?))
}

/// Copies and checks a struct array, and releases Java's on this thread.
///
/// # Safety
/// `array` and `schema` are the addresses of a live `ArrowArray` and of its `ArrowSchema`.
pub unsafe fn copy_from_java(array: i64, schema: i64) -> Result<RecordBatch> {
    // SAFETY: by this function's contract.
    let lent = unsafe { from_ffi(FFI_ArrowArray::from_raw(array as *mut _), &*(schema as *const FFI_ArrowSchema)) }?;
    let data = copy(&lent)?;
    data.validate_full()?;
    Ok(StructArray::from(data).into())
}

fn copy(data: &ArrayData) -> Result<ArrayData> {
    let nulls = data
        .nulls()
        .map(|nulls| NullBuffer::new(BooleanBuffer::new(Buffer::from(nulls.validity()), nulls.offset(), nulls.len())));
    // Pixel buffers fail instead of aborting when memory runs out; a wider value realigns them.
    let mut buffers: Vec<_> = data.buffers().iter().map(|buffer| PixelBuffer::copy_of(buffer)).try_collect()?;
    if let (DataType::Utf8View | DataType::BinaryView, [views, ..]) = (data.data_type(), &mut buffers[..]) {
        // Arrow Java leaves the view of a NULL uninitialised, which validation would refuse.
        let views = views.chunks_exact_mut(size_of::<u128>()).skip(data.offset()).take(data.len());
        views.enumerate().filter(|(row, _)| data.is_null(*row)).for_each(|(_, view)| view.fill(0));
    }
    let buffers = buffers.into_iter().map(Buffer::from).collect();
    let children = data.child_data().iter().map(copy).try_collect()?;
    let builder = data.clone().into_builder().nulls(nulls).buffers(buffers).child_data(children);
    // SAFETY: the caller validates the result before any value is read.
    Ok(unsafe { builder.align_buffers(true).build_unchecked() })
}
