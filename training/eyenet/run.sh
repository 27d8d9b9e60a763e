#!/bin/sh
# The whole recipe. Run it from the repository's root: sh training/eyenet/run.sh DATA EXTRA WORK
set -eu
data=$1 extra=$2 work=$3
export OMP_NUM_THREADS=1
step() { name=$1; shift; python -m "training.eyenet.$name" "$@"; }

step prepare "$data" "$extra" "$work"

step train "$work" detector --steps 8000
step train "$work" refiner --steps 2000
step relabel "$work"
step mine "$work"
step train "$work" refiner --steps 2000 --seed 1 --rate 0.7

step train "$work" eye --steps 5500
step train "$work" eye --steps 2000 --seed 2 --rate 0.4
step train "$work" detector --steps 25000 --seed 1 --rate 0.6
step mine "$work"
step train "$work" refiner --steps 8000 --seed 2 --rate 0.6

step matte "$work" "$data"
step train "$work" refiner --steps 2200 --seed 3 --rate 0.25
step relabel "$work"
step mine "$work" --smallest 19
step train "$work" refiner --steps 5500 --seed 4 --rate 0.22
step train "$work" detector --steps 6000 --seed 2 --rate 0.12

step export "$work" resources/models/eyenet
