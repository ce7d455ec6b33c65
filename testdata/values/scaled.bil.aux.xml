<PAMDataset>
  <Metadata domain="ENVI">
    <MDI key="samples">4</MDI>
    <MDI key="lines">3</MDI>
    <MDI key="bands">2</MDI>
    <MDI key="header_offset">0</MDI>
    <MDI key="file_type">ENVI Standard</MDI>
    <MDI key="data_type">2</MDI>
    <MDI key="interleave">bsq</MDI>
    <MDI key="byte_order">0</MDI>
  </Metadata>
  <Metadata domain="IMAGE_STRUCTURE">
    <MDI key="INTERLEAVE">BAND</MDI>
  </Metadata>
  <PAMRasterBand band="1">
    <NoDataValue>-1.00000000000000E+00</NoDataValue>
    <Offset>100</Offset>
    <Scale>0.5</Scale>
  </PAMRasterBand>
  <PAMRasterBand band="2">
    <NoDataValue>-1.00000000000000E+00</NoDataValue>
  </PAMRasterBand>
</PAMDataset>
