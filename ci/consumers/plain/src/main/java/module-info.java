module consumer {
  requires io.sedonaj;

  provides io.sedonaj.LoaderProvider with
      consumer.Zeros;
}
