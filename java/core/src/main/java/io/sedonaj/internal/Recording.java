package io.sedonaj.internal;

import jdk.jfr.FlightRecorder;

/** Keeps Flight Recorder's classes, which a runtime may lack, unloaded until someone records. */
final class Recording {
  private static final boolean AVAILABLE = ModuleLayer.boot().findModule("jdk.jfr").isPresent();

  private Recording() {}

  static boolean isOn() {
    return AVAILABLE && FlightRecorder.isInitialized();
  }
}
