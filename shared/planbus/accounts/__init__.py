"""One account for each service, with the least rights on Kafka and Redis that it works with."""
