package io.sedonaj.internal.callbacks;

import jdk.jfr.FlightRecorder;

/** Keeps Flight Recorder's classes, which a runtime may lack, unloaded until someone records. */
public final class Recording {
  private static final boolean AVAILABLE = ModuleLayer.boot().findModule("jdk.jfr").isPresent();

  private Recording() {}

  public static boolean isOn() {
    return AVAILABLE && FlightRecorder.isInitialized();
  }
}
