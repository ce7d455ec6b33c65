package io.sedonaj.internal.values;

import java.lang.invoke.MethodType;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;

/** Takes declared types apart. What is not known is {@code Object}. */
final class Generics {
  private Generics() {}

  /** Returns the class of the values, which is never a primitive one. */
  static Class<?> classOf(Type type) {
    if (type instanceof Class<?> plain) {
      return plain.isPrimitive() ? MethodType.methodType(plain).wrap().returnType() : plain;
    } else if (type instanceof ParameterizedType generic) {
      return classOf(generic.getRawType());
    } else if (type instanceof GenericArrayType array) {
      return classOf(array.getGenericComponentType()).arrayType();
    }
    return type instanceof WildcardType any ? classOf(any.getUpperBounds()[0]) : Object.class;
  }

  /** Returns a type argument, or the type of an array's items. */
  static Type argument(Type type, int index) {
    if (type instanceof ParameterizedType generic
        && index < generic.getActualTypeArguments().length) {
      return generic.getActualTypeArguments()[index];
    } else if (type instanceof GenericArrayType array) {
      return array.getGenericComponentType();
    }
    return classOf(type).isArray() ? classOf(type).getComponentType() : Object.class;
  }
}
