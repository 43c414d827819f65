# A league as a KubeRay job. Build either image of docs/container.md, and put the tournament file
# and the models on S3. The secret holds AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and
# AWS_ENDPOINT_URL if the store is not Amazon's. A job that is started again resumes.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: league
spec:
  entrypoint: tournament run s3://league/league.yaml --out s3://league/results --ray-address auto
  backoffLimit: 2
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    # This Ray does not start without a token. KubeRay 1.5.1 and later make one for each job.
    rayVersion: "2.61.0"
    authOptions: {mode: token}
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          containers:
            - name: ray-head
              image: tournament_worker
              envFrom: [{secretRef: {name: league-s3}}]
              resources: {limits: {cpu: "2", memory: 4Gi}}
    workerGroupSpecs:
      - groupName: racers
        replicas: 4
        minReplicas: 1
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: ray-worker
                image: tournament_worker
                envFrom: [{secretRef: {name: league-s3}}]
                resources: {limits: {cpu: "4", memory: 8Gi}}
