image: nginx
replicas: 1
page: Hello
env: []
