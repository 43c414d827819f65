# Races a job from S3, with MinIO as the store. See docs/container.md.
#   export MINIO_PASSWORD=...; docker compose build; docker compose run --rm tournament
name: tournament_worker

x-image: &image
  image: tournament_worker
  pull_policy: never

x-s3: &s3
  AWS_ENDPOINT_URL: http://minio:9000
  AWS_ACCESS_KEY_ID: tournament
  AWS_SECRET_ACCESS_KEY: &password ${MINIO_PASSWORD:?choose one of 8 characters or more}
  AWS_DEFAULT_REGION: us-east-1
  MODEL_S3_BUCKET: league
  MODEL_S3_PREFIX: job

services:
  minio:
    image: tournament_worker:minio
    pull_policy: never
    build: {context: ., target: minio}
    environment:
      MINIO_ROOT_USER: tournament
      MINIO_ROOT_PASSWORD: *password
    ports: ["127.0.0.1:9000:9000"]
    volumes: ["results:/data"]
    healthcheck:
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/9000"]
      interval: 2s
      retries: 30

  # Copies the folder $JOB_DIR, with the tournament file and its models, to s3://league/job.
  upload:
    <<: *image
    working_dir: /job
    entrypoint: [/opt/tournament_worker/scripts/python, -P, -c]
    command:
      - |
        import contextlib, os, pathlib, boto3, botocore.config
        s3 = boto3.client("s3", config=botocore.config.Config(retries={"max_attempts": 8}))
        bucket, prefix = os.environ["MODEL_S3_BUCKET"], os.environ["MODEL_S3_PREFIX"]
        with contextlib.suppress(s3.exceptions.BucketAlreadyOwnedByYou):
            s3.create_bucket(Bucket=bucket)
        for path in filter(pathlib.Path.is_file, pathlib.Path().rglob("*")):
            s3.upload_file(str(path), bucket, f"{prefix}/{path}")
    environment: *s3
    volumes: ["${JOB_DIR:-./config}:/job:ro"]
    depends_on:
      minio: {condition: service_healthy}

  tournament:
    <<: *image
    build: .
    environment:
      <<: *s3
      S3_YAML_NAME: ${JOB_FILE:-demo.yaml}
    depends_on:
      upload: {condition: service_completed_successfully}

volumes:
  results:
