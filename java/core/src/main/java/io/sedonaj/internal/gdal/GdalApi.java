package io.sedonaj.internal.gdal;

import jnr.ffi.Pointer;
import jnr.ffi.annotations.Delegate;
import jnr.ffi.annotations.Encoding;
import jnr.ffi.annotations.IgnoreError;
import jnr.ffi.annotations.In;
import org.jspecify.annotations.Nullable;

/**
 * The C functions that we call. Handles and other pointers are addresses, and 0 is none. A function
 * that the installed version lacks fails only when it is called.
 */
@Encoding("UTF-8")
@IgnoreError
public interface GdalApi {
  /** Receives GDAL's warnings and errors. */
  interface ErrorHandler {
    @Delegate
    void handle(int severity, int code, long message);
  }

  /** The {@code stat} of a virtual file system. */
  interface StatFile {
    @Delegate
    int stat(long user, long name, long stat, int flags);
  }

  /** The {@code open} of a virtual file system. */
  interface OpenFile {
    @Delegate
    long open(long user, long name, long access);
  }

  /** The {@code tell} of a virtual file system. */
  interface TellFile {
    @Delegate
    long tell(long file);
  }

  /** The {@code seek} of a virtual file system. */
  interface SeekFile {
    @Delegate
    int seek(long file, long offset, int whence);
  }

  /** The {@code read} of a virtual file system. */
  interface ReadFile {
    @Delegate
    long read(long file, long buffer, long size, long count);
  }

  /** The {@code eof} or {@code close} of a virtual file system. */
  interface AskFile {
    @Delegate
    int ask(long file);
  }

  /** Receives each link of an HDF5 file. */
  interface LinkVisitor {
    @Delegate
    int visit(long group, long name, long info, long data);
  }

  void GDALAllRegister();

  String GDALVersionInfo(String request);

  long GDALGetCacheMax64();

  void GDALSetCacheMax64(long bytes);

  void CPLSetConfigOption(String key, String value);

  void CPLSetThreadLocalConfigOption(String key, @Nullable String value);

  void CPLPushErrorHandler(ErrorHandler handler);

  void CPLPopErrorHandler();

  long CPLParseXMLFile(String path);

  void CPLDestroyXMLNode(long node);

  long CSLAddString(long list, String text);

  void CSLDestroy(long list);

  void VSIFree(long memory);

  void VSICurlClearCache();

  long GDALIdentifyDriver(String path, long siblings);

  long GDALGetDriverByName(String name);

  String GDALGetDriverShortName(long driver);

  long GDALOpenEx(String path, int flags, long drivers, long options, long siblings);

  long GDALCreate(long driver, String path, int width, int height, int bands, int type, long opts);

  void GDALClose(long dataset);

  long GDALGetDatasetDriver(long dataset);

  long GDALGetFileList(long dataset);

  long GDALGetMetadata(long object, @Nullable String domain);

  @Nullable String GDALGetMetadataItem(long object, String key, @Nullable String domain);

  String GDALGetDescription(long object);

  int GDALGetGeoTransform(long dataset, double[] transform);

  long GDALGetSpatialRef(long dataset);

  int GDALGetGCPCount(long dataset);

  Pointer GDALGetGCPs(long dataset);

  long GDALGetGCPSpatialRef(long dataset);

  int GDALGetRasterCount(long dataset);

  long GDALGetRasterBand(long dataset, int number);

  int GDALGetRasterBandXSize(long band);

  int GDALGetRasterBandYSize(long band);

  int GDALGetRasterDataType(long band);

  void GDALGetBlockSize(long band, int[] width, int[] height);

  double GDALGetRasterNoDataValue(long band, int[] isSet);

  long GDALGetRasterNoDataValueAsInt64(long band, int[] isSet);

  long GDALGetRasterNoDataValueAsUInt64(long band, int[] isSet);

  double GDALGetRasterScale(long band, int[] isSet);

  double GDALGetRasterOffset(long band, int[] isSet);

  String GDALGetRasterUnitType(long band);

  int GDALGetRasterColorInterpretation(long band);

  long GDALGetRasterColorTable(long band);

  int GDALGetColorEntryCount(long table);

  int GDALGetColorEntryAsRGB(long table, int index, short[] entry);

  int GDALGetMaskFlags(long band);

  long GDALGetMaskBand(long band);

  int GDALGetOverviewCount(long band);

  long GDALGetOverview(long band, int index);

  int GDALRasterIOEx(
      long band,
      int writes,
      int x,
      int y,
      int width,
      int height,
      long buffer,
      int bufferWidth,
      int bufferHeight,
      int type,
      long pixelSpace,
      long lineSpace,
      long extra);

  void GDALFlushCache(long dataset);

  long GDALDatasetGetRootGroup(long dataset);

  void GDALGroupRelease(long group);

  long GDALGroupGetGroupNames(long group, long options);

  long GDALGroupOpenGroup(long group, String name, long options);

  long GDALGroupGetMDArrayNames(long group, long options);

  long GDALGroupOpenMDArray(long group, String name, long options);

  long GDALGroupGetAttributes(long group, long[] count, long options);

  void GDALMDArrayRelease(long array);

  long GDALMDArrayGetAttributes(long array, long[] count, long options);

  long GDALMDArrayGetDimensions(long array, long[] count);

  long GDALMDArrayGetBlockSize(long array, long[] count);

  long GDALMDArrayGetDataType(long array);

  String GDALMDArrayGetUnit(long array);

  double GDALMDArrayGetNoDataValueAsDouble(long array, int[] isSet);

  double GDALMDArrayGetScale(long array, int[] isSet);

  double GDALMDArrayGetOffset(long array, int[] isSet);

  long GDALMDArrayGetSpatialRef(long array);

  int GDALMDArrayRead(
      long array,
      @In long[] start,
      @In long[] count,
      long steps,
      long strides,
      long type,
      long buffer,
      long allocation,
      long allocationBytes);

  void GDALReleaseDimensions(long dimensions, long count);

  String GDALDimensionGetName(long dimension);

  long GDALDimensionGetSize(long dimension);

  void GDALReleaseAttributes(long attributes, long count);

  String GDALAttributeGetName(long attribute);

  long GDALAttributeGetDataType(long attribute);

  long GDALAttributeReadAsStringArray(long attribute);

  long GDALAttributeReadAsDoubleArray(long attribute, long[] count);

  int GDALExtendedDataTypeGetClass(long type);

  int GDALExtendedDataTypeGetNumericDataType(long type);

  void GDALExtendedDataTypeRelease(long type);

  long OSRNewSpatialReference(String wkt);

  int OSRSetFromUserInput(long crs, String definition);

  int OSRExportToWktEx(long crs, long[] text, long options);

  void OSRRelease(long crs);

  int GDALDatasetGetLayerCount(long dataset);

  long GDALDatasetGetLayer(long dataset, int index);

  long GDALDatasetCreateLayer(long dataset, String name, long crs, int type, long options);

  int GDALDatasetStartTransaction(long dataset, int force);

  int GDALDatasetCommitTransaction(long dataset);

  String OGR_L_GetName(long layer);

  String OGR_L_GetFIDColumn(long layer);

  int OGR_L_GetGeomType(long layer);

  long OGR_L_GetSpatialRef(long layer);

  long OGR_L_GetLayerDefn(long layer);

  byte OGR_L_GetArrowStream(long layer, long stream, long options);

  int OGR_L_CreateField(long layer, long field, int approximate);

  int OGR_L_CreateFeature(long layer, long feature);

  long OGR_Fld_Create(String name, int type);

  void OGR_Fld_SetSubType(long field, int subtype);

  void OGR_Fld_Destroy(long field);

  /** HDF5's, which GDAL brings along if it has the driver. */
  int H5Eset_auto2(long stack, long print, long data);

  long OGR_L_GetNextFeature(long layer);

  int OGR_F_GetFieldIndex(long feature, String name);

  String OGR_F_GetFieldAsString(long feature, int field);

  long OGR_F_Create(long definition);

  void OGR_F_Destroy(long feature);

  void OGR_F_SetFieldInteger64(long feature, int field, long value);

  void OGR_F_SetFieldDouble(long feature, int field, double value);

  void OGR_F_SetFieldString(long feature, int field, String value);

  void OGR_F_SetFieldBinary(long feature, int field, int length, @In byte[] value);

  void OGR_F_SetFieldDateTimeEx(
      long feature,
      int field,
      int year,
      int month,
      int day,
      int hour,
      int minute,
      float second,
      int zone);

  int OGR_F_SetGeometryDirectly(long feature, long geometry);

  int OGR_G_CreateFromWkb(@In byte[] wkb, long crs, long[] geometry, int length);

  long OGR_G_GetLinearGeometry(long geometry, double degreesPerStep, long options);

  int OGR_G_WkbSize(long geometry);

  int OGR_G_ExportToIsoWkb(long geometry, int littleEndian, byte[] wkb);

  void OGR_G_DestroyGeometry(long geometry);

  int OGR_F_GetFieldAsDateTimeEx(
      long feature,
      int field,
      int[] year,
      int[] month,
      int[] day,
      int[] hour,
      int[] minute,
      float[] second,
      int[] zone);

  long GDALDatasetExecuteSQL(long dataset, String sql, long filter, @Nullable String dialect);

  void GDALDatasetReleaseResultSet(long dataset, long layer);

  long CPLStrdup(String text);

  long VSIFOpenL(String path, String access);

  int VSIFCloseL(long file);

  int VSIStatL(String path, long stat);

  long VSIAllocFilesystemPluginCallbacksStruct();

  int VSIInstallPluginHandler(long prefix, long callbacks);

  int H5Fis_hdf5(String path);

  long H5Fopen(String path, int flags, long access);

  int H5Lvisit(long group, int index, int order, LinkVisitor visitor, long data);

  int H5Lvisit2(long group, int index, int order, LinkVisitor visitor, long data);

  int H5Lget_val(long group, String name, byte[] value, long bytes, long access);

  long H5Oopen(long group, String name, long access);

  int H5Iget_type(long id);

  int H5Idec_ref(long id);

  long H5Dget_create_plist(long dataset);

  int H5Pget_layout(long properties);

  int H5Pget_external_count(long properties);

  int H5Pget_external(long properties, int index, long bytes, byte[] name, long offset, long size);

  int H5Pget_virtual_count(long properties, long[] count);

  long H5Pget_virtual_filename(long properties, long index, byte[] name, long bytes);
}
