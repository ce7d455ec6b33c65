package io.sedonaj.testkit;

import io.sedonaj.Band;

/**
 * A band that a loader can read.
 *
 * @param uri as the loader's requests carry it
 * @param pixels all that is there, known from elsewhere than the loader
 */
public record Sample(String uri, Band pixels) {}
