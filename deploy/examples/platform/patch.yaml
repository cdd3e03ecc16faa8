apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServicePatch
metadata:
  name: shop-sale
spec:
  shturvalServiceConfigName: shop
  customvalues:
    replicas: 3
    greeting: The sale is on
