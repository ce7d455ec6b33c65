package io.sedonaj.internal.jdbc;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Stands for one of JDBC's interfaces, which have some 700 methods. A subclass has public methods
 * for those that it supports, under the same signatures. The others are refused, and every failure
 * becomes a {@link SQLException}.
 */
abstract class Facade<T> implements InvocationHandler {
  private static final Set<String> WHILE_CLOSED =
      Set.of("close", "isClosed", "isValid", "abort", "unwrap", "isWrapperFor");
  private static final Map<Class<?>, Map<Method, Optional<Method>>> TARGETS =
      new ConcurrentHashMap<>();

  private final Class<? extends T> type;
  private final Map<Method, Optional<Method>> targets =
      TARGETS.computeIfAbsent(getClass(), unused -> new ConcurrentHashMap<>());
  private @Nullable T proxy;

  Facade(Class<? extends T> type) {
    this.type = type;
  }

  /** Returns the object that callers hold. */
  final synchronized T face() {
    if (proxy == null) {
      ClassLoader loader = Facade.class.getClassLoader();
      proxy = type.cast(Proxy.newProxyInstance(loader, new Class<?>[] {type}, this));
    }
    return proxy;
  }

  /** Throws if this is closed. */
  void checkOpen() throws SQLException {}

  /** Answers a method for which the subclass has none. */
  @Nullable Object otherwise(Method method, @Nullable Object[] arguments) throws Throwable {
    if (method.isDefault()) {
      return InvocationHandler.invokeDefault(face(), method, arguments);
    }
    throw new UnsupportedOperationException();
  }

  /** Returns what {@code unwrap} can give. */
  List<?> wrapped() {
    return List.of(face());
  }

  public boolean isWrapperFor(Class<?> wanted) {
    return wrapped().stream().anyMatch(wanted::isInstance);
  }

  public Object unwrap(Class<?> wanted) throws SQLException {
    return wrapped().stream()
        .filter(wanted::isInstance)
        .findFirst()
        .orElseThrow(() -> Failures.misuse("this holds no " + wanted.getName()));
  }

  @Override
  public final @Nullable Object invoke(
      Object self, Method method, @Nullable Object @Nullable [] given) throws Throwable {
    @Nullable Object[] arguments = given == null ? new Object[0] : given;
    if (method.getDeclaringClass() == Object.class) {
      return switch (method.getName()) {
        case "equals" -> self == arguments[0];
        case "hashCode" -> System.identityHashCode(self);
        default -> "sedonaj " + type.getSimpleName();
      };
    }
    try {
      if (!WHILE_CLOSED.contains(method.getName())) {
        checkOpen();
      }
      return call(method, arguments);
    } catch (UnsupportedOperationException e) {
      throw Failures.unsupported(type.getSimpleName() + "." + method.getName());
    } catch (RuntimeException e) {
      throw Failures.of(e);
    }
  }

  final @Nullable Object call(Method method, @Nullable Object[] arguments) throws Throwable {
    Method target = targets.computeIfAbsent(method, this::find).orElse(null);
    try {
      return target == null ? otherwise(method, arguments) : target.invoke(this, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }

  private Optional<Method> find(Method wanted) {
    return Arrays.stream(getClass().getMethods())
        .filter(own -> own.getName().equals(wanted.getName()))
        .filter(own -> Arrays.equals(own.getParameterTypes(), wanted.getParameterTypes()))
        .findFirst();
  }
}
