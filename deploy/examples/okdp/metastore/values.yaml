global: {}
image: apache/hive:4.0.1
