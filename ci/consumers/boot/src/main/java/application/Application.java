package application;

import consumer.Job;
import io.sedonaj.SedonaContext;
import java.nio.file.Path;
import org.springframework.boot.CommandLineRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** Runs the job from jars nested in a jar, on a context that Spring owns. */
@SpringBootApplication(proxyBeanMethods = false)
public class Application {
  public static void main(String[] arguments) {
    SpringApplication.run(Application.class, arguments).close();
  }

  @Bean
  SedonaContext sedona() {
    return SedonaContext.create();
  }

  @Bean
  CommandLineRunner job(SedonaContext sedona) {
    return arguments -> Job.run(sedona, Path.of(arguments[0]));
  }
}
