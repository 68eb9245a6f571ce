# Needs the repository variables AWS_ROLE_ARN (a role that trusts GitHub's OIDC provider), AWS_REGION and
# ECR_REPOSITORY. With DEPLOY_INSTANCE_ID and DEPLOY_FOLDER, it also updates the compose project on that instance.
name: release

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read
  id-token: write

concurrency: release

jobs:
  wheel:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: 1.95.0
          manylinux: "2014"
          args: --release --locked --manifest-path bindings/python/Cargo.toml --out dist
      - run: |
          pip install --no-index --find-links dist seongbun
          python -c "import seongbun; assert seongbun.normalize('Aqua, Linalool').allergens"
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl

  image:
    strategy:
      matrix:
        include:
          - { arch: amd64, runner: ubuntu-24.04 }
          - { arch: arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.AWS_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
      - id: ecr
        uses: aws-actions/amazon-ecr-login@v2
      - env:
          IMAGE: ${{ steps.ecr.outputs.registry }}/${{ vars.ECR_REPOSITORY }}:${{ github.sha }}-${{ matrix.arch }}
        run: |
          docker build --file deploy/Dockerfile --tag "$IMAGE" .
          docker run --rm "$IMAGE" demo
          docker push "$IMAGE"

  publish:
    needs: image
    runs-on: ubuntu-24.04
    steps:
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.AWS_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
      - id: ecr
        uses: aws-actions/amazon-ecr-login@v2
      - name: Join the two images under one tag
        env:
          REPOSITORY: ${{ steps.ecr.outputs.registry }}/${{ vars.ECR_REPOSITORY }}
        run: |
          image=$REPOSITORY:$GITHUB_SHA
          tags=(--tag "$image" --tag "$REPOSITORY:latest")
          if [ "$GITHUB_REF_TYPE" = tag ]; then
            tags+=(--tag "$REPOSITORY:${GITHUB_REF_NAME#v}")
          fi
          docker buildx imagetools create "${tags[@]}" "$image-amd64" "$image-arm64"
          echo "IMAGE=$image" >> "$GITHUB_ENV"
      - name: Deploy
        if: vars.DEPLOY_INSTANCE_ID != ''
        env:
          INSTANCE: ${{ vars.DEPLOY_INSTANCE_ID }}
          FOLDER: ${{ vars.DEPLOY_FOLDER }}
        run: |
          parameters=$(jq -n --arg folder "$FOLDER" --arg image "$IMAGE" --arg region "$AWS_REGION" '{commands: [
            "set -eu",
            @sh "cd \($folder)",
            @sh "aws ecr get-login-password --region \($region) | docker login --username AWS --password-stdin \($image | split("/")[0])",
            "sed -i /^SEONGBUN_IMAGE=/d .env",
            @sh "echo SEONGBUN_IMAGE=\($image) >> .env",
            "docker compose up --detach --no-build --wait"
          ]}')
          id=$(aws ssm send-command --instance-ids "$INSTANCE" --document-name AWS-RunShellScript \
            --parameters "$parameters" --query Command.CommandId --output text)
          # Each wait gives up after 100 seconds.
          for _ in 1 2 3 4 5 6; do
            aws ssm wait command-executed --command-id "$id" --instance-id "$INSTANCE" && exit
          done
          exit 1
