
<?xml version='1.0'?><PAMDataset><PAMRasterBand band=1><Description>R&D</Description><NoDataValue>23</nodatavalue><a:b/></PAMRasterBand></PAMDataset>