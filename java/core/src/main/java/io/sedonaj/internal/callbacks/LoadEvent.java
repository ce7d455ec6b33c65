package io.sedonaj.internal.callbacks;

import io.sedonaj.LoadRequest;
import java.util.List;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;

@Name("io.sedonaj.Load")
@Label("Load")
@Category("sedonaj")
@Description("One call of a Java loader")
@StackTrace(false)
final class LoadEvent extends Event {
  @Label("Requests")
  int requests;

  @Label("Bytes Requested")
  @DataAmount
  long bytes;

  static LoadEvent start(List<LoadRequest> requests) {
    var event = new LoadEvent();
    event.requests = requests.size();
    event.bytes = requests.stream().mapToLong(LoadRequest::windowBytes).sum();
    event.begin();
    return event;
  }
}
