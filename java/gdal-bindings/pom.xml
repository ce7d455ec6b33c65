<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.sedonaj</groupId>
    <artifactId>sedonaj-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>sedonaj-gdal-bindings</artifactId>
  <name>sedonaj for GDAL's Java bindings</name>
  <description>Turns an org.gdal.gdal.Dataset into a lazy raster</description>

  <dependencies>
    <dependency>
      <groupId>io.sedonaj</groupId>
      <artifactId>sedonaj</artifactId>
    </dependency>
    <dependency>
      <!-- Its version must be that of the user's JNI library. -->
      <groupId>org.gdal</groupId>
      <artifactId>gdal</artifactId>
      <version>3.6.0</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <skip>true</skip>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- Builds the bindings' JNI library, without which the tests cannot run. -->
      <id>gdal-jni</id>
      <properties>
        <jni.sources>${project.build.directory}/swig</jni.sources>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <executions>
              <execution>
                <id>jni-sources</id>
                <phase>generate-test-sources</phase>
                <goals>
                  <goal>exec</goal>
                </goals>
                <configuration>
                  <executable>${project.basedir}/generate-jni</executable>
                  <arguments>
                    <argument>${jni.sources}</argument>
                  </arguments>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>native-maven-plugin</artifactId>
            <version>1.0.0</version>
            <configuration>
              <compilerExecutable>gcc</compilerExecutable>
              <compilerStartOptions>
                <option>-O1 -fPIC -fno-strict-aliasing -w -I/usr/include/gdal</option>
              </compilerStartOptions>
              <jdkIncludePath>${java.home}/include</jdkIncludePath>
              <javahOS>linux</javahOS>
              <sources>
                <source>
                  <directory>${jni.sources}</directory>
                  <includes>
                    <include>*_wrap.c*</include>
                  </includes>
                </source>
              </sources>
              <linkerExecutable>g++</linkerExecutable>
              <linkerStartOptions>
                <option>-shared</option>
              </linkerStartOptions>
              <linkerEndOptions>
                <option>-lgdal</option>
              </linkerEndOptions>
              <linkerFinalName>libgdalalljni</linkerFinalName>
              <linkerFinalNameExt>so</linkerFinalNameExt>
              <attach>false</attach>
            </configuration>
            <executions>
              <execution>
                <phase>process-test-classes</phase>
                <goals>
                  <goal>compile</goal>
                  <goal>link</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <configuration>
              <skip>false</skip>
              <!-- Without -Xcheck:jni, which reports much of what SWIG generates. -->
              <argLine>-Djava.library.path=${project.build.directory}</argLine>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
