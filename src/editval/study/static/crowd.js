// On a crowd platform the form is the platform's own. It may be sent only once its images are there.
(() => {
  const submit = document.getElementById("submitButton");
  const task = editvalTask(document.getElementById("ev-task"), () => submit.click());
  const images = task.images.filter((image) => image.getAttribute("src"));
  const update = () => {
    const broken = images.some((image) => image.complete && !image.naturalWidth);
    document.getElementById("ev-broken").hidden = !broken;
    submit.disabled = broken || images.some((image) => !image.complete);
  };
  for (const image of images) for (const event of ["load", "error"]) image.addEventListener(event, update);
  update();
})();
