apiVersion: v2
name: cloud-control
description: A DNS stack with a generated API key, shared ticket keys, a sticky API and outside resolvers
version: 1.0.0
